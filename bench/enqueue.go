package main

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"
)

const enqueueFor = 10 * time.Second

func enqueueScenario(callers int) scenario {
	return scenario{fmt.Sprint("enqueue-", callers), fmt.Sprintf("one message a call for 10 s, from %d at once", callers),
		each(func(ctx context.Context, l *lab, s system) ([]figure, error) {
			_, p, err := l.producers(ctx, s, callers)
			if err != nil {
				return nil, err
			}
			var n int
			figures, err := l.counted(ctx, func() (_ int, err error) {
				n, err = repeat(callers, l.span(enqueueFor), func(n int64) error { return p.one(ctx, n) })
				return n, err
			})
			return figures, cmp.Or(err, l.expect(ctx, n, s.unfinished))
		}, qgen, riverDefault)}
}

// producers returns a producer on a pool that has a connection open for each caller.
func (l *lab) producers(ctx context.Context, s system, callers int) (*pgxpool.Pool, producer, error) {
	pool, err := l.connect(ctx, func(c *pgxpool.Config) { c.MaxConns = int32(callers) })
	if err != nil {
		return nil, producer{}, err
	}
	p, err := s.producer(pool)
	return pool, p, cmp.Or(err, warm(ctx, pool))
}

// repeat has some callers make one call after another for a time. It numbers the calls from 0, and counts them.
func repeat(callers int, length time.Duration, call func(n int64) error) (int, error) {
	var calls atomic.Int64
	var over atomic.Bool
	time.AfterFunc(length, func() { over.Store(true) })
	var group errgroup.Group
	for range callers {
		group.Go(func() (err error) {
			for err == nil && !over.Load() {
				err = call(calls.Add(1) - 1)
			}
			return err
		})
	}
	err := group.Wait()
	return int(calls.Load()), err
}

// warm opens all of a pool's connections.
func warm(ctx context.Context, pool *pgxpool.Pool) error {
	for range pool.Config().MaxConns {
		conn, err := pool.Acquire(ctx)
		if err != nil {
			return err
		}
		defer conn.Release()
	}
	return nil
}

func bulkScenario() scenario {
	const perCall = 5000
	return scenario{"bulk", "calls of 5,000 messages for 10 s: EnqueueMany, which returns ids, and InsertManyFast, which does not",
		each(func(ctx context.Context, l *lab, s system) ([]figure, error) {
			_, p, err := l.producers(ctx, s, 1)
			if err != nil {
				return nil, err
			}
			var calls int
			figures, err := l.counted(ctx, func() (_ int, err error) {
				calls, err = repeat(1, l.span(enqueueFor), func(n int64) error { return p.many(ctx, int(n)*perCall, perCall) })
				return calls * perCall, err
			})
			return figures, cmp.Or(err, l.expect(ctx, calls*perCall, s.unfinished))
		}, qgen, riverDefault)}
}
