package admin

import (
	"context"
	"strconv"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/notice"
)

// Limit is an option that limits a queue's handlers, and can be changed at run time.
type Limit string

// The limits.
const (
	Concurrency       Limit = "concurrency"
	GlobalConcurrency Limit = "global_concurrency"
)

// Most is the largest number that it can be declared or set to.
func (l Limit) Most() int {
	if l == GlobalConcurrency {
		return 1_000_000
	}
	return 100_000
}

// Declared is what a queue declares, or zero if it has left that to the default.
func (l Limit) Declared(q *Queue) int {
	n, _ := strconv.Atoi(q.Options[string(l)])
	return n
}

// Stored is what has been set in place of that, or zero.
func (l Limit) Stored(ctx context.Context, q *Queue) (int, error) {
	row, err := gen.New(q.db).StoredConcurrency(ctx, gen.StoredConcurrencyParams{Namespace: q.Namespace, Name: q.Name})
	if l == GlobalConcurrency {
		return int(row.GlobalConcurrency), err
	}
	return int(row.Concurrency), err
}

// Set stores a number in place of the declared one.
func (l Limit) Set(ctx context.Context, q *Queue, n int) error {
	switch {
	case l == GlobalConcurrency && !q.Has(string(l)):
		return refuse("%s declares no %s, so its workers keep to none; add the option to its declaration, or set the concurrency of each worker", q.Table(), l)
	case n == 0:
		return refuse("%s must be at least 1; to start no messages, pause the queue", l)
	case n < 0 || n > l.Most():
		return refuse("%s must be from 1 to %d, and not %d", l, l.Most(), n)
	}
	return l.store(ctx, q, int32(n))
}

// Reset goes back to the declared one.
func (l Limit) Reset(ctx context.Context, q *Queue) error { return l.store(ctx, q, 0) }

func (l Limit) store(ctx context.Context, q *Queue, n int32) error {
	return q.db.Atomically(ctx, func(db gen.DBTX) error {
		if l == GlobalConcurrency { // which workers read with each grant
			return gen.New(db).SetGlobalConcurrency(ctx, gen.SetGlobalConcurrencyParams{Namespace: q.Namespace, Name: q.Name, Handlers: n})
		}
		if err := gen.New(db).SetConcurrency(ctx, gen.SetConcurrencyParams{Namespace: q.Namespace, Name: q.Name, Handlers: n}); err != nil {
			return err
		}
		return q.notify(ctx, db, notice.Control, q.Name)
	})
}
