package main

import (
	"context"
	"time"

	"github.com/qgen-go/qgen/bench/gen"
	"github.com/qgen-go/qgen/internal/testing/ablation"
)

func anchorScenario() scenario {
	return scenario{"no-anchor", "500,000 no-op messages, with an old snapshot open",
		each(drainBehindSnapshot(500_000), qgen, qgenSystem("without the anchor", ablation.Off{Anchor: true}))}
}

func wavesScenario() scenario {
	return scenario{"no-waves", "100,000 no-op messages, from a database that is 40 ms away", each(func(ctx context.Context, l *lab, s system) (_ []figure, err error) {
		n := l.size(100_000)
		if err = s.fill(ctx, l.pool, n); err == nil {
			l.pool, err = l.distant(ctx, 40*time.Millisecond)
		}
		if err != nil {
			return nil, err
		}
		figures, _, err := l.drain(ctx, s, n)
		return figures, err
	}, qgen, qgenSystem("without waves", ablation.Off{Waves: true}))}
}

func repollScenario() scenario {
	return scenario{"no-repoll", "a backlog of 5,000 no-op messages, and no notification",
		each(func(ctx context.Context, l *lab, s system) ([]figure, error) {
			// The messages of one call share a due time, and a sweep would send the worker back for them all.
			n := l.size(5000)
			if err := l.fill(ctx, gen.TaskQueue, n); err != nil {
				return nil, err
			}
			figures, _, err := l.drain(ctx, s, n)
			return figures, err
		}, qgen, qgenSystem("without the repoll", ablation.Off{Repoll: true}))}
}
