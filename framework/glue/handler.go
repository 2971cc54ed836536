package glue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/framework/internal/engine/execute"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/outcome"
)

// Binding is a queue and its handler, if it has one.
type Binding struct {
	name, field string
	serve       func(framework.Config) *engine.Queue
	restorer    func(notify bool) engine.Restorer
}

// Handle binds a queue to the handler in the named field of Handlers, and the method to call on it.
func Handle[M, P any, H comparable](q *Queue[M, P], field string, handler H, method func(H, context.Context, *framework.Job[M]) error) Binding {
	return HandleTx(q, field, handler, func(h H, ctx context.Context, _ pgx.Tx, job *framework.Job[M]) error { return method(h, ctx, job) })
}

// HandleTx is like Handle for a transactional queue.
func HandleTx[M, P any, H comparable](q *Queue[M, P], field string, handler H, method func(H, context.Context, pgx.Tx, *framework.Job[M]) error) Binding {
	return bind(q, field, handler, func(ctx context.Context, tx pgx.Tx, messages []*ledger.Message) error {
		return method(handler, ctx, tx, newJob[M](messages[0], q.Options.MaxAttempts))
	})
}

// HandleBatch is like Handle for a queue with batches.
func HandleBatch[M, P any, H comparable](q *Queue[M, P], field string, handler H, method func(H, context.Context, []*framework.Job[M]) error) Binding {
	return HandleBatchTx(q, field, handler, func(h H, ctx context.Context, _ pgx.Tx, jobs []*framework.Job[M]) error { return method(h, ctx, jobs) })
}

// HandleBatchTx is like Handle for a transactional queue with batches.
func HandleBatchTx[M, P any, H comparable](q *Queue[M, P], field string, handler H, method func(H, context.Context, pgx.Tx, []*framework.Job[M]) error) Binding {
	return bind(q, field, handler, func(ctx context.Context, tx pgx.Tx, messages []*ledger.Message) error {
		jobs := make([]*framework.Job[M], len(messages))
		for i, m := range messages {
			jobs[i] = newJob[M](m, q.Options.MaxAttempts)
		}
		given := slices.Clone(jobs)
		err := method(handler, ctx, tx, given)
		if each, ok := outcome.Find[framework.BatchErrors](err); ok && len(each.Unwrap()) > 0 && !slices.Equal(given, jobs) {
			return unusable(err, "the handler reordered its jobs; sort a copy")
		}
		return err
	})
}

func newJob[M any](m *ledger.Message, maxAttempts int) *framework.Job[M] {
	return &framework.Job[M]{
		Message: *m.Body.(*M), ID: m.ID, Attempt: m.Attempt, MaxAttempts: maxAttempts, Priority: m.Row.Level + 1,
		EnqueuedAt: m.EnqueuedAt, DueAt: m.DueAt, ScheduledAt: m.ScheduledAt,
	}
}

func bind[M, P any, H comparable](q *Queue[M, P], field string, handler H, handle execute.Handler) Binding {
	b := Binding{name: q.Name, field: field, restorer: q.restorer}
	if none := new(H); handler == *none {
		return b
	}
	b.serve = func(config framework.Config) *engine.Queue {
		override := config.Overrides[q.Name]
		served := &engine.Queue{
			Name: q.Name, Columns: q.Columns, Version: q.Version, Options: q.Options, Shards: q.shards(),
			ClaimGroup: cmp.Or(override.ClaimGroup, 128), Isolation: override.Isolation,
			Handle: withMiddleware(q.Name, slices.Clone(config.Middleware), handle),
		}
		served.Options.Concurrency = cmp.Or(override.Concurrency, q.Options.Concurrency)
		if q.Options.Batch > 0 {
			served.Handle = withEachOutcome(served.Handle)
		}
		return served
	}
	return b
}

func (q *Queue[M, P]) shards() []engine.Shard {
	values := q.Shards
	if len(values) == 0 {
		values = []int32{0}
	}
	return Map(values, func(value *int32) engine.Shard {
		return engine.NewShard(*value, q.Worker(*value))
	})
}

func withMiddleware(queue string, middleware []framework.Middleware, handle execute.Handler) execute.Handler {
	if len(middleware) == 0 {
		return handle
	}
	return func(ctx context.Context, tx pgx.Tx, messages []*ledger.Message) error {
		call := framework.Call{Queue: queue, Jobs: make([]framework.JobInfo, len(messages))}
		for i, m := range messages {
			call.Jobs[i] = framework.JobInfo{ID: m.ID, Attempt: m.Attempt, EnqueuedAt: m.EnqueuedAt, Trace: m.Trace}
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

// unusable keeps only the text of err: a Fail inside it must not apply to every job.
func unusable(err error, why string) error {
	return fmt.Errorf("cannot use BatchErrors, as %s: %s", why, err.Error())
}
