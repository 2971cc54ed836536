package main

import (
	"cmp"
	"context"
	"fmt"
	"sync/atomic"

	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"
)

func enqueueScenario(connections int) scenario {
	return scenario{fmt.Sprint("enqueue-", connections), fmt.Sprintf("10,000 enqueues, a transaction each, from %d connections", connections),
		each(func(ctx context.Context, l *lab, s system) ([]figure, error) {
			n := l.size(10_000)
			pool, err := l.connect(ctx, func(c *pgxpool.Config) { c.MaxConns = int32(connections) })
			if err != nil {
				return nil, err
			}
			p, err := s.producer(pool)
			if err = cmp.Or(err, warm(ctx, pool)); err != nil {
				return nil, err
			}
			figures, err := l.timed(ctx, n, func() error {
				var next atomic.Int64
				var producers errgroup.Group
				for range connections {
					producers.Go(func() (err error) {
						for i := next.Add(1); i <= int64(n) && err == nil; i = next.Add(1) {
							err = p.one(ctx, i)
						}
						return err
					})
				}
				return producers.Wait()
			})
			return figures, cmp.Or(err, l.expect(ctx, n, s.unfinished))
		}, qgen, riverDefault)}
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
	return scenario{"bulk", "200,000 messages in calls of 5,000: EnqueueMany, which returns ids, and InsertManyFast, which does not",
		each(func(ctx context.Context, l *lab, s system) ([]figure, error) {
			n := l.size(drainMessages)
			figures, err := l.timed(ctx, n, func() error { return s.fill(ctx, l.pool, n) })
			return figures, cmp.Or(err, l.expect(ctx, n, s.unfinished))
		}, qgen, riverDefault)}
}
