package main

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qgen-go/qgen/bench/gen"
	"github.com/qgen-go/qgen/framework"
)

const (
	usedShare   = "% of the limit used"
	busiestPart = "most at once or in a second, % of the limit"
	leastShare  = "least % to a queue"
)

func limitScenario() scenario {
	return scenario{"shared-limit", "three workers serve the backlogs of three queues that share one limit, for 15 s; 50 ms handler", []contender{
		{"20/s", sharedLimit(20, 0)},
		{"1,000/s", sharedLimit(1000, 0)},
		{"40 at once", sharedLimit(0, 40)},
	}}
}

// call is one run of a handler.
type call struct {
	queue        int
	began, ended time.Time
}

// sharedLimit measures one term of the limit, and lifts the other.
func sharedLimit(perSecond, atOnce int) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		const lifted = 100_000
		queues, limit := []string{gen.FirstQueue, gen.SecondQueue, gen.ThirdQueue}, &gen.NewClient(l.pool).Provider
		for _, queue := range queues {
			if err := l.fill(ctx, queue, l.size(30_000)); err != nil {
				return nil, err
			}
		}
		if err := cmp.Or(limit.SetRate(ctx, cmp.Or(perSecond, lifted), time.Second), limit.SetGlobalConcurrency(ctx, cmp.Or(atOnce, lifted))); err != nil {
			return nil, err
		}
		var mu sync.Mutex
		var calls []call
		handle := func(queue int) error {
			began := time.Now()
			time.Sleep(50 * time.Millisecond)
			ended := time.Now()
			mu.Lock()
			defer mu.Unlock()
			calls = append(calls, call{queue, began, ended})
			return nil
		}
		span := l.span(15 * time.Second)
		running, stop := context.WithTimeout(ctx, span)
		defer stop()
		var group errgroup.Group
		for range 3 {
			worker, err := gen.NewWorker(l.pool, gen.Handlers{
				First:  gen.FirstHandlerFunc(func(context.Context, *framework.Job[gen.First]) error { return handle(0) }),
				Second: gen.SecondHandlerFunc(func(context.Context, *framework.Job[gen.Second]) error { return handle(1) }),
				Third:  gen.ThirdHandlerFunc(func(context.Context, *framework.Job[gen.Third]) error { return handle(2) }),
			}, framework.Config{Queues: queues, Logger: quiet})
			if err != nil {
				return nil, err
			}
			group.Go(func() error { return worker.Run(running) })
		}
		err := group.Wait()
		return usage(calls, span, perSecond, atOnce), err
	}
}

func usage(calls []call, span time.Duration, perSecond, atOnce int) []figure {
	slices.SortFunc(calls, func(a, b call) int { return a.began.Compare(b.began) })
	var open []call
	var byQueue [3]int
	busiest, busy := 0, time.Duration(0)
	for _, c := range calls {
		if byQueue[c.queue]++; perSecond > 0 {
			c.ended = c.began.Add(time.Second)
		}
		open = append(slices.DeleteFunc(open, func(other call) bool { return !other.ended.After(c.began) }), c)
		busiest, busy = max(busiest, len(open)), busy+c.ended.Sub(c.began)
	}
	allowed := float64(perSecond + atOnce)
	return []figure{
		{usedShare, 100 * busy.Seconds() / span.Seconds() / allowed},
		{busiestPart, 100 * float64(busiest) / allowed},
		{leastShare, 100 * float64(slices.Min(byQueue[:])) / float64(max(len(calls), 1))},
	}
}
