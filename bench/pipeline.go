package main

import (
	"cmp"
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"
)

const (
	pipelineCallers = 64
	pipelineFor     = 30 * time.Second
	// pipelineBacklog is how many messages can be enqueued and not yet handled. Beyond it the callers wait.
	pipelineBacklog = 10_000
)

func pipelineScenario() scenario {
	return scenario{"pipeline", "64 callers enqueue one message a call for 30 s, while a worker of 2,000 slots handles them",
		append(each(pipeline(false), append([]system{qgen, qgenUntuned}, rivers...)...), graphileContenders(pipelineGraphile)...)}
}

func pipelineInTxScenario() scenario {
	return scenario{"pipeline-tx", "the same, with each enqueue in a transaction of its caller's", each(pipeline(true), append([]system{qgen}, rivers...)...)}
}

// pipeline counts messages from their calls to their committed outcomes.
func pipeline(inTx bool) func(context.Context, *lab, system) ([]figure, error) {
	return func(ctx context.Context, l *lab, s system) ([]figure, error) {
		pool, p, err := l.producers(ctx, s, pipelineCallers)
		if err != nil {
			return nil, err
		}
		enqueue := p.one
		if inTx {
			enqueue = func(ctx context.Context, n int64) error {
				return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return p.inTx(ctx, tx, n) })
			}
		}
		figures, err := l.counted(ctx, func() (n int, err error) {
			unhandled := make(chan struct{}, pipelineBacklog)
			group, failed := errgroup.WithContext(ctx)
			running, stop := context.WithCancel(failed)
			defer stop()
			group.Go(func() error {
				return s.serve(running, l.pool, drainSlots, func(context.Context, int64, int) error {
					<-unhandled
					return nil
				})
			})
			await := func() error {
				select {
				case unhandled <- struct{}{}:
					return nil
				case <-failed.Done():
					return failed.Err()
				}
			}
			n, err = repeat(pipelineCallers, l.span(pipelineFor), func(n int64) error { return cmp.Or(await(), enqueue(ctx, n)) })
			for err == nil && len(unhandled) > 0 {
				time.Sleep(time.Millisecond)
				err = failed.Err()
			}
			stop()
			return n, cmp.Or(group.Wait(), err)
		})
		return figures, cmp.Or(err, l.expect(ctx, 0, s.unfinished))
	}
}
