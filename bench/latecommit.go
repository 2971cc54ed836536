package main

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/qgen-go/qgen/bench/gen"
)

func lateCommitScenario() scenario {
	return scenario{"late-commit", "400 transactions that stay open for up to 5 s, from 100 producers; the wait from commit to handler", []contender{
		{"busy queue", lateCommits(true)},
		{"quiet queue, no NOTIFY", lateCommits(false)},
	}}
}

// lateCommits measures with or without notifications and 500 other messages a second.
func lateCommits(busy bool) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		const producers = 100
		n := l.size(400)
		if err := l.fill(ctx, gen.TaskQueue, 0); err != nil {
			return nil, err
		}
		pool, err := l.connect(ctx, func(c *pgxpool.Config) { c.MaxConns = producers })
		if err != nil {
			return nil, err
		}
		client := gen.NewClient(l.pool)
		if !busy {
			client = client.WithoutNotify()
		}
		committing, handled := make([]time.Time, n), make([]time.Time, n)
		group, ctx := errgroup.WithContext(ctx)
		running, done := countdown(ctx, n)
		group.Go(func() error {
			return serveWith(running, l.pool, gen.TaskQueue, withSlots(drainSlots), gen.Handlers{Task: onNumber(func(_ context.Context, i int64) error {
				if i >= 0 {
					handled[i] = time.Now()
					done()
				}
				return nil
			})})
		})
		group.Go(func() (err error) {
			for tick := time.Tick(2 * time.Millisecond); busy && err == nil && running.Err() == nil; <-tick {
				_, err = client.Task.Enqueue(ctx, gen.TaskParams{N: -1})
			}
			return err
		})
		random := rand.New(rand.NewPCG(1, 1))
		for i := range n {
			open := time.Duration(random.Int64N(int64(l.span(5 * time.Second))))
			group.Go(func() error {
				return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error {
					_, err := client.WithTx(tx).Task.Enqueue(ctx, gen.TaskParams{N: int64(i)})
					time.Sleep(open)
					committing[i] = time.Now()
					return err
				})
			})
		}
		if err := group.Wait(); err != nil {
			return nil, err
		}
		waits := make([]float64, n)
		for i := range waits {
			waits[i] = handled[i].Sub(committing[i]).Seconds() * 1000
		}
		figures := []figure{{"median ms", quantile(waits, 0.5)}, {"longest ms", quantile(waits, 1)}}
		return figures, l.expect(context.WithoutCancel(ctx), 0, "SELECT count(*) FROM queue.task WHERE n >= 0")
	}
}
