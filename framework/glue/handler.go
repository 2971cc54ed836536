package glue

import (
	"context"
	"reflect"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/framework/internal/engine/execute"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
)

// Handle binds a queue to the handler in the named field of Handlers, and the method to call on it.
func Handle[M, P any, H comparable](q *Queue[M, P], field string, handler H, method func(H, context.Context, *framework.Job[M]) error) Binding {
	return bind(q, field, handler, func(ctx context.Context, _ pgx.Tx, messages []*ledger.Message) error {
		return method(handler, ctx, newJob[M](messages[0], q.Options.MaxAttempts))
	})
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
		if failsEach(err) && !slices.Equal(given, jobs) {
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

// messageOf returns the message as a value of its queue's type, or nil if it has not been read.
func messageOf(m *ledger.Message) any {
	if m.Body == nil {
		return nil
	}
	return reflect.ValueOf(m.Body).Elem().Interface()
}

func bind[M, P any, H comparable](q *Queue[M, P], field string, handler H, handle execute.Handler) Binding {
	if none := new(H); handler == *none {
		handle = nil
	}
	return Binding{
		queue: forEnqueue(q), version: q.Version, options: q.Options, shards: q.Shards, field: field, handle: handle,
		shard: func(value int32) engine.Shard { return engine.NewShard(value, q.Worker(value)) },
	}
}
