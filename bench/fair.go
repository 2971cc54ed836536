package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qgen-go/qgen/bench/gen"
	"github.com/qgen-go/qgen/framework"
)

func fairScenario() scenario {
	return scenario{"fair", "1,000,000 no-op messages of a fair queue, beside 200,000 of River's plain one", append([]contender{
		{"qgen", fairDrain(10_000)},
		{"qgen, a key each", fairDrain(1_000_000)},
	}, each(drain(drainMessages), rivers...)...)}
}

func newcomerScenario() scenario {
	return scenario{"newcomer", "50 new keys arrive one by one behind 1,000,000 messages of another; 100 slots, 10 ms handler; the wait from call to handler", []contender{
		{"fair", newcomers(false)},
		{"fair, with an old snapshot", newcomers(true)},
	}}
}

func weightsScenario() scenario {
	return scenario{"weights", "three workers of 10 slots share the backlogs of three keys for 10 s; 5 ms handler", []contender{{"weights 1, 2 and 5", weights}}}
}

func fairDrain(keys int) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		n := l.size(1_000_000)
		if err := l.fillKeyed(ctx, gen.FairQueue, "n % $2", n, l.size(keys)); err != nil {
			return nil, err
		}
		figures, err := l.timed(ctx, n, func() error {
			running, done := countdown(ctx, n)
			return serve(running, l.pool, gen.FairQueue, onKeyed(func(gen.Keyed) { done() }).handlers())
		})
		return figures, cmp.Or(err, l.expect(ctx, 0, "SELECT count(*) FROM queue.fair"))
	}
}

// newcomers with a snapshot first has as many again drained, whose rows then stay in the indexes.
func newcomers(snapshot bool) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		backlog, drained := l.size(1_000_000), 0
		if snapshot {
			drained = backlog
		}
		err := cmp.Or(l.fillKeyed(ctx, gen.FairQueue, "0 * $2", backlog+drained, 0), l.settle(ctx))
		if err == nil && snapshot {
			err = l.holdSnapshot(ctx)
		}
		if err != nil {
			return nil, err
		}
		group, running := errgroup.WithContext(ctx)
		running, stop := context.WithCancel(running)
		var handled atomic.Int64
		flowing, started := make(chan struct{}), make(chan time.Time, 1)
		group.Go(func() error {
			return serveWith(running, l.pool, gen.FairQueue, withSlots(100), onKeyed(func(m gen.Keyed) {
				if m.Account != 0 {
					started <- time.Now()
				} else if n := handled.Add(1); n > int64(drained) {
					if n == int64(drained)+1 {
						close(flowing)
					}
					time.Sleep(10 * time.Millisecond)
				}
			}).handlers())
		})
		var waits []float64
		group.Go(func() error {
			defer stop()
			client := gen.NewClient(l.pool)
			select {
			case <-flowing:
				time.Sleep(l.span(time.Second)) // for the messages that were leased ahead while the handler was quick
			case <-running.Done():
			}
			for key := int64(1); key <= int64(max(l.size(50), 2)); key++ {
				called := time.Now()
				if _, err := client.Fair.Enqueue(running, gen.FairParams{Account: key}); err != nil {
					return err
				}
				select {
				case at := <-started:
					waits = append(waits, 1000*at.Sub(called).Seconds())
				case <-running.Done():
					return running.Err()
				}
				time.Sleep(l.span(100 * time.Millisecond))
			}
			return nil
		})
		if err := group.Wait(); err != nil {
			return nil, err
		}
		return []figure{{"median ms", quantile(waits, 0.5)}, {longestMS, quantile(waits, 1)}}, nil
	}
}

const (
	longestMS  = "longest ms"
	shareError = "largest error of a share, %"
)

func weights(ctx context.Context, l *lab) ([]figure, error) {
	weights := []int{1, 2, 5}
	err := l.fillKeyed(ctx, gen.FairQueue, "n % $2", l.size(600_000), len(weights))
	for key := 0; err == nil && key < len(weights); key++ {
		err = gen.NewClient(l.pool).Fair.SetWeight(ctx, gen.FairKey{Account: int64(key)}, weights[key])
	}
	if err != nil {
		return nil, err
	}
	running, stop := context.WithTimeout(ctx, l.span(10*time.Second))
	defer stop()
	var group errgroup.Group
	var all atomic.Int64
	starts := make([]atomic.Int64, len(weights))
	for range 3 {
		group.Go(func() error {
			return serveWith(running, l.pool, gen.FairQueue, framework.QueueConfig{Concurrency: 10}, onKeyed(func(m gen.Keyed) {
				starts[m.Account].Add(1)
				all.Add(1)
				time.Sleep(5 * time.Millisecond)
			}).handlers())
		})
	}
	err = group.Wait()
	var figures []figure
	worst := 0.0
	for key, weight := range weights {
		share := float64(starts[key].Load()) / float64(max(all.Load(), 1))
		figures, worst = append(figures, figure{fmt.Sprintf("%% to weight %d", weight), 100 * share}), max(worst, math.Abs(share*8/float64(weight)-1))
	}
	return append(figures, figure{shareError, 100 * worst}), err
}
