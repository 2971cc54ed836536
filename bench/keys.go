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
	return scenario{"ordered", "200,000 no-op messages in order over 10,000 keys, beside River's plain queue", append([]contender{
		{"qgen, keys interleaved", ordered("n % $2")},
		{"qgen, key by key", ordered("n / ($1 / $2)")},
	}, each(drain(drainMessages), rivers...)...)}
}

func hotKeyScenario() scenario {
	return scenario{"hot-key", "200,000 messages on one key, ahead of 1,000 other keys; the time until those have finished", []contender{
		{"2,000 slots", hotKey(2000)},
		{"100 slots", hotKey(100)},
	}}
}

type onKeyed func(gen.Keyed)

func (f onKeyed) HandleKeyed(_ context.Context, job *framework.Job[gen.Keyed]) error {
	f(job.Message)
	return nil
}

// fillKeyed enqueues n messages, whose keys are an SQL expression in n, $1 and $2.
func (l *lab) fillKeyed(ctx context.Context, key string, n, parameter int) error {
	if err := gen.Migrate(ctx, l.pool); err != nil {
		return err
	}
	_, err := l.pool.Exec(ctx, "INSERT INTO queue.keyed SELECT "+key+", n FROM generate_series(0, $1::bigint - 1) n", n, parameter)
	return err
}

func ordered(key string) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		n, keys := l.size(drainMessages), l.size(10_000)
		if err := l.fillKeyed(ctx, key, n, keys); err != nil {
			return nil, err
		}
		last := make([]atomic.Int64, keys)
		var inverted atomic.Bool
		figures, err := l.timed(ctx, n, func() error {
			running, done := countdown(ctx, n)
			return serve(running, l.pool, gen.KeyedQueue, gen.Handlers{Keyed: onKeyed(func(m gen.Keyed) {
				if last[m.Account].Swap(m.N) > m.N {
					inverted.Store(true)
				}
				done()
			})})
		})
		if inverted.Load() {
			return nil, errors.New("a key's messages ran out of order")
		}
		return figures, cmp.Or(err, l.expect(ctx, 0, "SELECT count(*) FROM queue.keyed"))
	}
}

func hotKey(slots int) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		hot, others := l.size(drainMessages), l.size(1000)
		if err := l.fillKeyed(ctx, "greatest(0, n + 1 - $2)", hot+others, hot); err != nil {
			return nil, err
		}
		began := time.Now()
		running, done := countdown(ctx, others)
		err := serveWith(running, l.pool, gen.KeyedQueue, withSlots(slots), gen.Handlers{Keyed: onKeyed(func(m gen.Keyed) {
			if m.Account > 0 {
				done()
			}
		})})
		figures := []figure{{"seconds", time.Since(began).Seconds()}}
		return figures, cmp.Or(err, l.expect(ctx, 0, "SELECT count(*) FROM queue.keyed WHERE account > 0"))
	}
}
