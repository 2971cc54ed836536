package framework

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"github.com/qgen-go/qgen/framework/internal/enqueue"
)

// Receipt says what became of a message that was enqueued.
type Receipt struct {
	// ID is that of the message or, for a duplicate, of its twin. It is zero if
	// the twin finished before it could be looked up.
	ID int64
	// Duplicate is set if nothing was added because the queue already held a
	// message with the same unique key.
	Duplicate bool
}

// EnqueueOption changes how the messages of one call are enqueued.
type EnqueueOption func(*enqueue.Options)

// Delay makes messages due after d on the database's clock, counted from the
// call and not from the commit.
func Delay(d time.Duration) EnqueueOption {
	return func(o *enqueue.Options) { o.Delay = d }
}

// At makes messages due when the database's clock reaches t, or now if it has.
// Together with [Delay], the later of the two applies.
func At(t time.Time) EnqueueOption {
	return func(o *enqueue.Options) { o.At = t }
}

// Priority puts messages at a level of a queue that declares priorities. Level
// 1 is taken first, and is the default.
func Priority(level int) EnqueueOption {
	return func(o *enqueue.Options) { o.Priority = &level }
}

// InGroup makes messages members of a group that is open. A duplicate does not join.
func InGroup(group int64) EnqueueOption {
	return func(o *enqueue.Options) { o.Group = &group }
}

// Each gives the messages of an EnqueueMany options of their own, after those of
// the call. It asks for them by the message's index. They still go in one statement.
func Each(options func(index int) []EnqueueOption) EnqueueOption {
	return func(o *enqueue.Options) {
		earlier := o.Each
		o.Each = func(o *enqueue.Options, index int) {
			if earlier != nil {
				earlier(o, index)
			}
			for _, option := range options(index) {
				if option != nil {
					option(o)
				}
			}
		}
	}
}

// Completion is a message that is to be enqueued when a group has finished. The
// Completion method of a queue's client makes one, for SealGroup.
type Completion enqueue.Completion

// SQL is a *sql.Tx, *sql.Conn or *sql.DB, or a wrapper of one, for a client's WithSQL.
type SQL interface {
	ExecContext(ctx context.Context, query string, args ...any) (sql.Result, error)
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// EnqueueCall describes one call of a client that adds messages.
type EnqueueCall struct {
	Queue string
	Count int
	// Namespace is the schema that holds the queue.
	Namespace string
}

// EnqueueHook runs around each call of a client that adds messages. It calls
// next once, with the trace context that the messages are to carry: text of up
// to 1,000 bytes, which a queue keeps if it declares trace = true.
type EnqueueHook func(ctx context.Context, call EnqueueCall, next func(ctx context.Context, trace string) error) error

// Hooks joins hooks into one, the first outermost. The messages carry the last trace context that one of them gives.
func Hooks(hooks ...EnqueueHook) EnqueueHook {
	joined := EnqueueHook(func(ctx context.Context, _ EnqueueCall, next func(context.Context, string) error) error {
		return next(ctx, "")
	})
	for _, inner := range hooks {
		if inner != nil {
			joined = joined.around(inner)
		}
	}
	return joined
}

func (outer EnqueueHook) around(inner EnqueueHook) EnqueueHook {
	return func(ctx context.Context, call EnqueueCall, next func(context.Context, string) error) error {
		return outer(ctx, call, func(ctx context.Context, outerTrace string) error {
			return inner(ctx, call, func(ctx context.Context, trace string) error { return next(ctx, cmp.Or(trace, outerTrace)) })
		})
	}
}
