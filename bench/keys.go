package main

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/bench/gen"
	"github.com/qgen-go/qgen/framework"
)

func orderedScenario() scenario {
	return scenario{"ordered", "200,000 no-op messages of a fair queue in order over 10,000 keys, beside River's plain queue", append([]contender{
		{"qgen", ordered(gen.FairOrderedQueue, "n % $2")},
		{"qgen, key by key", ordered(gen.FairOrderedQueue, "n / ($1 / $2)")},
		{"qgen, not fair", ordered(gen.KeyedQueue, "n % $2")},
		{"qgen, not fair, key by key", ordered(gen.KeyedQueue, "n / ($1 / $2)")},
	}, each(drain(drainMessages), rivers...)...)}
}

func hotKeyScenario() scenario {
	return scenario{"hot-key", "200,000 messages on one key, ahead of 1,000 other keys; the time until those have finished", []contender{
		{"2,000 slots", hotKey(gen.FairOrderedQueue, 2000)},
		{"100 slots", hotKey(gen.FairOrderedQueue, 100)},
		{"not fair, 2,000 slots", hotKey(gen.KeyedQueue, 2000)},
		{"not fair, 100 slots", hotKey(gen.KeyedQueue, 100)},
	}}
}

func oneKeyScenario() scenario {
	return scenario{"one-key", "the backlog of one ordered key for 80 s, with an old snapshot open", []contender{
		{"fair", oneKey(gen.FairOrderedQueue)},
		{"not fair", oneKey(gen.KeyedQueue)},
	}}
}

type onKeyed func(gen.Keyed)

func (f onKeyed) HandleKeyed(_ context.Context, job *framework.Job[gen.Keyed]) error {
	f(job.Message)
	return nil
}

func (f onKeyed) HandleFair(_ context.Context, job *framework.Job[gen.Fair]) error {
	f(gen.Keyed(job.Message))
	return nil
}

func (f onKeyed) HandleFairOrdered(_ context.Context, job *framework.Job[gen.FairOrdered]) error {
	f(gen.Keyed(job.Message))
	return nil
}

func (f onKeyed) handlers() gen.Handlers { return gen.Handlers{Keyed: f, Fair: f, FairOrdered: f} }

// fillKeyed enqueues n messages, whose keys are an SQL expression in n, $1 and $2.
func (l *lab) fillKeyed(ctx context.Context, queue, key string, n, parameter int) error {
	if err := gen.Migrate(ctx, l.pool); err != nil {
		return err
	}
	_, err := l.pool.Exec(ctx, "INSERT INTO queue."+queue+" SELECT "+key+", n FROM generate_series(0, $1::bigint - 1) n", n, parameter)
	return err
}

func ordered(queue, key string) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		n, keys := l.size(drainMessages), l.size(10_000)
		if err := l.fillKeyed(ctx, queue, key, n, keys); err != nil {
			return nil, err
		}
		last := make([]atomic.Int64, keys)
		var inverted atomic.Bool
		figures, err := l.timed(ctx, n, func() error {
			running, done := countdown(ctx, n)
			return serve(running, l.pool, queue, onKeyed(func(m gen.Keyed) {
				if last[m.Account].Swap(m.N) > m.N {
					inverted.Store(true)
				}
				done()
			}).handlers())
		})
		if inverted.Load() {
			return nil, errors.New("a key's messages ran out of order")
		}
		return figures, cmp.Or(err, l.expect(ctx, 0, "SELECT count(*) FROM queue."+queue))
	}
}

func hotKey(queue string, slots int) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		hot, others := l.size(drainMessages), l.size(1000)
		if err := l.fillKeyed(ctx, queue, "greatest(0, n + 1 - $2)", hot+others, hot); err != nil {
			return nil, err
		}
		began := time.Now()
		running, done := countdown(ctx, others)
		err := serveWith(running, l.pool, queue, withSlots(slots), onKeyed(func(m gen.Keyed) {
			if m.Account > 0 {
				done()
			}
		}).handlers())
		figures := []figure{{"seconds", time.Since(began).Seconds()}}
		return figures, cmp.Or(err, l.expect(ctx, 0, "SELECT count(*) FROM queue."+queue+" WHERE account > 0"))
	}
}

const (
	firstTen = "messages/s in the first 10 s"
	lastTen  = "messages/s in the last 10 s"
)

func oneKey(queue string) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		if err := cmp.Or(l.fillKeyed(ctx, queue, "0 * $2", l.size(drainMessages), 0), l.settle(ctx), l.holdSnapshot(ctx)); err != nil {
			return nil, err
		}
		var eighths [9]atomic.Int64
		span, began := l.span(80*time.Second), time.Now()
		running, stop := context.WithTimeout(ctx, span)
		defer stop()
		err := serve(running, l.pool, queue, onKeyed(func(gen.Keyed) { eighths[min(8*time.Since(began)/span, 8)].Add(1) }).handlers())
		return []figure{{firstTen, float64(eighths[0].Load()) * 8 / span.Seconds()}, {lastTen, float64(eighths[7].Load()) * 8 / span.Seconds()}}, err
	}
}
