package glue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/framework/internal/engine/execute"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/enqueue"
	"github.com/qgen-go/qgen/framework/internal/handling"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/workflow"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// Binding is a queue and its handler, if it has one.
type Binding struct {
	queue   enqueue.Queue
	version int
	options Options
	shards  []int32 // nil if it has none
	shard   func(value int32) engine.Shard
	field   string          // of Handlers
	handle  execute.Handler // nil if that field is
}

func (b *Binding) serve(pool *pgxpool.Pool, config framework.Config) *engine.Queue {
	name, values := b.queue.Name, b.shards
	if len(values) == 0 {
		values = []int32{0}
	}
	override, handle := config.Overrides[name], b.handle
	if b.options.HasRuns() {
		handle = workflow.Settling(handle)
	}
	served := &engine.Queue{
		Name: name, Columns: b.queue.Columns, Version: b.version, Options: b.options,
		Shards:     Map(values, func(value *int32) engine.Shard { return b.shard(*value) }),
		ClaimGroup: cmp.Or(override.ClaimGroup, 128), Isolation: override.Isolation,
		Handle: b.withContext(pool, b.withMiddleware(slices.Clone(config.Middleware), handle)),
	}
	served.Options.Concurrency = cmp.Or(override.Concurrency, b.options.Concurrency)
	if b.options.Batch > 0 {
		served.Handle = withEachOutcome(served.Handle)
	}
	return served
}

// restorer is how a worker enqueues the messages that schedules and groups keep.
func (b *Binding) restorer(notify bool) engine.Restorer {
	queue := b.queue
	if notify {
		queue.Notices = new(enqueue.Notices)
	}
	return func(ctx context.Context, db DB, stored []byte, scheduledAt time.Time) error {
		return queue.Restore(ctx, db, stored, enqueue.Options{ScheduledAt: scheduledAt})
	}
}

// withContext gives handlers and middleware the context that [framework.Job]'s methods take.
func (b *Binding) withContext(pool *pgxpool.Pool, handle execute.Handler) execute.Handler {
	queue := &handling.Queue{Pool: pool, Table: sqltext.Name(b.queue.Namespace, b.queue.Name), Shards: b.shards, Metadata: b.options.Metadata}
	return func(ctx context.Context, tx pgx.Tx, messages []*ledger.Message) error {
		return handle(queue.Begin(ctx, messages), tx, messages)
	}
}

func (b *Binding) withMiddleware(middleware []framework.Middleware, handle execute.Handler) execute.Handler {
	if len(middleware) == 0 {
		return handle
	}
	return func(ctx context.Context, tx pgx.Tx, messages []*ledger.Message) error {
		call := framework.Call{Namespace: b.queue.Namespace, Queue: b.queue.Name, Jobs: make([]framework.JobInfo, len(messages))}
		for i, m := range messages {
			call.Jobs[i] = framework.JobInfo{
				ID: m.ID, Attempt: m.Attempt, EnqueuedAt: m.EnqueuedAt, Trace: m.Trace, Message: messageOf(m), MaxAttempts: b.options.MaxAttempts,
			}
		}
		return through(ctx, middleware, call, func(ctx context.Context) error { return handle(ctx, tx, messages) })
	}
}

func through(ctx context.Context, middleware []framework.Middleware, call framework.Call, handle func(context.Context) error) error {
	if len(middleware) == 0 {
		return handle(ctx)
	}
	return middleware[0](ctx, call, func(ctx context.Context) error { return through(ctx, middleware[1:], call, handle) })
}

// withEachOutcome passes BatchErrors on only if it is certain which job each element is about.
func withEachOutcome(handle execute.Handler) execute.Handler {
	return func(ctx context.Context, tx pgx.Tx, messages []*ledger.Message) error {
		err := handle(ctx, tx, messages)
		each, direct := outcome.Find[framework.BatchErrors](err)
		switch _, somewhere := errors.AsType[framework.BatchErrors](err); {
		case !somewhere:
			return err
		case !direct:
			return unusable(err, "it is joined to another error")
		case len(each) != 0 && len(each) != len(messages):
			return unusable(err, fmt.Sprintf("it has %d elements for %d jobs", len(each), len(messages)))
		case len(each.Unwrap()) == 0:
			return nil
		}
		return outcome.Each(each)
	}
}

// failsEach reports whether err gives jobs outcomes of their own, and not all of them success.
func failsEach(err error) bool {
	each, ok := outcome.Find[framework.BatchErrors](err)
	return ok && len(each.Unwrap()) > 0
}

// unusable keeps only the text of err: a Fail inside it must not apply to every job.
func unusable(err error, why string) error {
	return fmt.Errorf("cannot use BatchErrors, as %s: %s", why, err.Error())
}
