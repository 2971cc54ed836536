package main

import (
	"context"
	"time"

	"github.com/riverqueue/river"

	"github.com/qgen-go/qgen/bench/gen"
)

const drainMessages = 200_000

func drainScenario() scenario {
	return scenario{"drain", "200,000 no-op messages, one worker of 2,000 slots", []contender{
		{"qgen", drainQgen(gen.TaskQueue)},
		{"qgen, retain", drainQgen(gen.KeptQueue)},
		{"River, 1 ms", drainRiver(time.Millisecond)},
		{"River, 2 ms", drainRiver(2 * time.Millisecond)},
	}}
}

func drainQgen(queue string) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		n := l.size(drainMessages)
		if err := l.fill(ctx, queue, n); err != nil {
			return nil, err
		}
		figures, err := l.timed(ctx, n, func() error { return work(ctx, l.pool, queue, n, func(int64) {}) })
		if err != nil {
			return nil, err
		}
		return figures, l.expect(ctx, 0, "SELECT count(*) FROM queue."+queue+" WHERE q_state <> 'done'")
	}
}

func drainRiver(cooldown time.Duration) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		n := l.size(drainMessages)
		client, err := l.tunedRiver(ctx, cooldown, 2000, func(context.Context, *river.Job[riverTask]) error { return nil })
		if err == nil {
			err = fillRiver(ctx, client, n)
		}
		if err != nil {
			return nil, err
		}
		figures, err := l.timed(ctx, n, func() error { return workRiver(ctx, client, n) })
		if err != nil {
			return nil, err
		}
		return figures, l.expect(ctx, n, "SELECT count(*) FROM river_job WHERE state = 'completed'")
	}
}
