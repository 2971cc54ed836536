package main

import (
	"context"
	"slices"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"golang.org/x/sync/errgroup"

	"github.com/qgen-go/qgen/bench/gen"
	"github.com/qgen-go/qgen/framework"
)

// providerCall is how long each at-most-once handler takes.
const providerCall = 170 * time.Millisecond

func quotaScenario() scenario {
	return scenario{"quota", "three workers share a quota for 15 s; at most once, 170 ms handler", []contender{
		{"20/s", quota(20)},
		{"1,000/s", quota(1000)},
	}}
}

func campaignScenario() scenario {
	return scenario{"campaign", "at-most-once messages for 10 s or more, 170 ms handler, quota 5,000/s, one worker of 2,000 slots", []contender{
		{"local database", campaign(0, framework.QueueConfig{}, 50_000)},
		{"70 ms away", campaign(70*time.Millisecond, framework.QueueConfig{}, 25_000)},
		{"70 ms away, ClaimGroup 512, 5,000 slots", campaign(70*time.Millisecond, framework.QueueConfig{ClaimGroup: 512, Concurrency: 5000}, 50_000)},
	}}
}

// send has some workers drain n messages, and returns when each started, in order.
func (l *lab) send(ctx context.Context, pool *pgxpool.Pool, config framework.QueueConfig, workers, n int) ([]time.Time, error) {
	starts := make([]time.Time, n)
	group, failed := errgroup.WithContext(ctx)
	running, done := countdown(failed, n)
	for range workers {
		group.Go(func() error {
			return serveWith(running, pool, gen.SendQueue, config, gen.Handlers{Send: onNumber(func(_ context.Context, i int64) error {
				starts[i] = time.Now()
				time.Sleep(providerCall)
				done()
				return nil
			})})
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	slices.SortFunc(starts, time.Time.Compare)
	return starts, l.expect(ctx, 0, "SELECT count(*) FROM queue.send")
}

func quota(perSecond int) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		n := max(2, l.size(15*perSecond))
		err := l.fill(ctx, gen.SendQueue, n)
		if err == nil {
			err = gen.NewClient(l.pool).Send.SetRate(ctx, perSecond, time.Second)
		}
		if err != nil {
			return nil, err
		}
		starts, err := l.send(ctx, l.pool, framework.QueueConfig{}, 3, n)
		if err != nil {
			return nil, err
		}
		busiest := 0
		for i, start := range starts {
			end, _ := slices.BinarySearchFunc(starts, start.Add(time.Second), time.Time.Compare)
			busiest = max(busiest, end-i)
		}
		mean := float64(n-1) / starts[n-1].Sub(starts[0]).Seconds()
		return []figure{{"mean starts/s", mean}, {"most in any second", float64(busiest)}}, nil
	}
}

func campaign(roundTrip time.Duration, config framework.QueueConfig, messages int) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		n := l.size(messages)
		if err := l.fill(ctx, gen.SendQueue, n); err != nil {
			return nil, err
		}
		var statements statementCounter
		pool, err := l.distant(ctx, roundTrip, func(c *pgxpool.Config) { c.ConnConfig.Tracer = &statements })
		if err != nil {
			return nil, err
		}
		began := time.Now()
		starts, err := l.send(ctx, pool, config, 1, n)
		if err != nil {
			return nil, err
		}
		// Under way is from when the first tenth have been handled until the last outcome is committed.
		underWay := float64(n-n/10) / time.Since(starts[n/10].Add(providerCall)).Seconds()
		return []figure{
			{"messages/s under way", underWay},
			{"messages/s from a cold start", float64(n) / time.Since(began).Seconds()},
			{"statements each", float64(statements.Load()) / float64(n)},
		}, nil
	}
}

// statementCounter counts every statement, BEGIN and COMMIT included.
type statementCounter struct{ atomic.Int64 }

func (c *statementCounter) TraceQueryStart(ctx context.Context, _ *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	c.Add(1)
	return ctx
}

func (c *statementCounter) TraceBatchStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceBatchStartData) context.Context {
	c.Add(int64(data.Batch.Len()))
	return ctx
}

func (*statementCounter) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData)     {}
func (*statementCounter) TraceBatchQuery(context.Context, *pgx.Conn, pgx.TraceBatchQueryData) {}
func (*statementCounter) TraceBatchEnd(context.Context, *pgx.Conn, pgx.TraceBatchEndData)     {}
