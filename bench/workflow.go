package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/qgen-go/qgen/bench/gen"
	"github.com/qgen-go/qgen/framework"
)

const (
	runsPerSecond = "runs/s"
	stepMS        = "ms a step"
	signalMS      = "median ms from commit"
	idleCore      = "% of a core while idle"
)

func stepsScenario(steps int) scenario {
	ours, theirs := 300_000/steps, 6000/steps
	return scenario{fmt.Sprint("steps-", steps), fmt.Sprintf("runs of %d no-op steps with a result, from the call that starts each until its committed end", steps), []contender{
		{"qgen", qgenRuns(ours, steps, false)},
		{"qgen, retain", qgenRuns(ours, steps, true)},
		{"DBOS", dbosRuns(theirs, steps, 64, "")},
		{"DBOS, tuned", dbosRuns(theirs, steps, 256, "60")},
	}}
}

func oneRunScenario() scenario {
	return scenario{"one-run", "one run of 2,000 such steps", []contender{{"qgen", qgenRuns(1, 2000, false)}, {"DBOS", dbosRuns(1, 2000, 1, "")}}}
}

func (l *lab) runsAndSteps(runs, steps int) (_, _ int) {
	if runs == 1 {
		return 1, l.size(steps)
	}
	return l.size(runs), steps
}

// asRuns names the figures of timed for runs.
func asRuns(runs, steps int) func([]figure, error) ([]figure, error) {
	return func(figures []figure, err error) ([]figure, error) {
		if err != nil {
			return nil, err
		}
		if figures[0].Name = runsPerSecond; runs == 1 {
			return []figure{{stepMS, 1000 / figures[0].Value / float64(steps)}}, nil
		}
		return figures, nil
	}
}

type adder interface {
	Add(context.Context, func(context.Context) (gen.Count, error)) (gen.Count, error)
}

func addUp[R adder](ctx context.Context, at func(string) R, steps int64) (err error) {
	var sum gen.Count
	for i := int64(0); i < steps && err == nil; i++ {
		sum, err = at(strconv.FormatInt(i, 10)).Add(ctx, func(context.Context) (gen.Count, error) { return gen.Count{N: sum.N + 1}, nil })
	}
	return err
}

func qgenRuns(runs, steps int, retain bool) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		if err := gen.Migrate(ctx, l.pool); err != nil {
			return nil, err
		}
		runs, steps := l.runsAndSteps(runs, steps)
		return l.workRuns(ctx, runs, steps, retain)
	}
}

// workRuns has 64 callers enqueue a run a call while a worker handles them.
func (l *lab) workRuns(ctx context.Context, runs, steps int, retain bool) ([]figure, error) {
	client, queue := gen.NewClient(l.pool), gen.FlowQueue
	enqueue := producerOf(&client.Flow, func(n int64) gen.FlowParams { return gen.FlowParams{N: n} }).one
	if retain {
		queue, enqueue = gen.FlowKeptQueue, producerOf(&client.FlowKept, func(n int64) gen.FlowKeptParams { return gen.FlowKeptParams{N: n} }).one
	}
	figures, err := asRuns(runs, steps)(l.timed(ctx, runs, func() error {
		group, ctx := errgroup.WithContext(ctx)
		working, done := countdown(ctx, runs)
		var started atomic.Int64
		for range 64 {
			group.Go(func() (err error) {
				for err == nil && started.Add(1) <= int64(runs) {
					err = enqueue(ctx, int64(steps))
				}
				return err
			})
		}
		return errors.Join(serve(working, l.pool, queue, gen.Handlers{
			Flow: gen.FlowHandlerFunc(func(ctx context.Context, run *gen.FlowRun, job *framework.Job[gen.Flow]) error {
				defer done()
				return addUp(ctx, run.At, job.Message.N)
			}),
			FlowKept: gen.FlowKeptHandlerFunc(func(ctx context.Context, run *gen.FlowKeptRun, job *framework.Job[gen.FlowKept]) error {
				defer done()
				return addUp(ctx, run.At, job.Message.N)
			}),
		}), group.Wait())
	}))
	return figures, cmp.Or(err, l.expect(ctx, 0, "SELECT count(*) FROM queue."+queue+" WHERE q_state <> 'done' AND n > 0"))
}

func sleepingScenario() scenario {
	return scenario{"sleeping", "100,000 runs of 3 steps, and before them 10 s of an idle worker, beside runs that sleep for a day", []contender{
		{"qgen", besideSleepers(1_000_000)}, {"qgen, none asleep", besideSleepers(0)},
	}}
}

func besideSleepers(sleepers int) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		if err := gen.Migrate(ctx, l.pool); err != nil {
			return nil, err
		}
		// These are the rows that such runs leave.
		_, err := l.pool.Exec(ctx, `WITH runs AS (INSERT INTO queue.flow (n, q_awaits, q_due_at) SELECT 0, 'nap', now() + interval '1 day' FROM generate_series(1, $1::integer) RETURNING q_id, q_due_at)
			INSERT INTO queue.flow_q_steps (q_run, q_name, q_order, q_state, q_began_at, q_until) SELECT q_id, 'nap', 1, 'waits', now(), q_due_at FROM runs`, min(sleepers, l.size(sleepers)))
		if err = cmp.Or(err, l.settle(ctx)); err != nil {
			return nil, err
		}
		span, before := l.span(10*time.Second), serverCPU(l.Postmaster)
		idling, stop := context.WithTimeout(ctx, span)
		defer stop()
		if err := serve(idling, l.pool, gen.FlowQueue, gen.Handlers{Flow: gen.FlowHandlerFunc(func(context.Context, *gen.FlowRun, *framework.Job[gen.Flow]) error {
			return errors.New("a run has woken")
		})}); err != nil {
			return nil, err
		}
		idle := figure{"database " + idleCore, 100 * (serverCPU(l.Postmaster) - before).Seconds() / span.Seconds()}
		figures, err := l.workRuns(ctx, l.size(100_000), 3, false)
		return append(figures, idle), err
	}
}

func signalScenario() scenario {
	return scenario{"signal", "50 signals to a suspended run; the time from each one's commit to the next step", []contender{
		{"250 ms apart", signals(250 * time.Millisecond)}, {"50 ms apart", signals(50 * time.Millisecond)},
	}}
}

func signals(apart time.Duration) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) { return l.signal(ctx, apart) }
}

func (l *lab) signal(ctx context.Context, apart time.Duration) ([]figure, error) {
	if err := l.fill(ctx, gen.FlowQueue, 1); err != nil {
		return nil, err
	}
	count, stepped, client := l.size(50), make(chan time.Time, 1), gen.NewClient(l.pool)
	working, stop := context.WithCancel(ctx)
	var waits []float64
	var sender errgroup.Group
	sender.Go(func() error {
		defer stop()
		for range count {
			time.Sleep(apart)
			if err := client.Flow.SignalGo(ctx, 1); err != nil {
				return err
			}
			sent := time.Now()
			select {
			case at := <-stepped:
				waits = append(waits, at.Sub(sent).Seconds()*1000)
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		return nil
	})
	err := serve(working, l.pool, gen.FlowQueue, gen.Handlers{Flow: gen.FlowHandlerFunc(func(ctx context.Context, run *gen.FlowRun, _ *framework.Job[gen.Flow]) (err error) {
		for i := 0; i < count && err == nil; i++ {
			_ = run.At(strconv.Itoa(i)).AwaitGo(ctx, time.Hour) // the next call returns its error too
			_, err = run.At(strconv.Itoa(i)).Add(ctx, func(context.Context) (gen.Count, error) {
				stepped <- time.Now()
				return gen.Count{}, nil
			})
		}
		return err
	})})
	if err = cmp.Or(err, sender.Wait()); err != nil {
		return nil, err
	}
	slices.Sort(waits)
	return []figure{{signalMS, waits[len(waits)/2]}, {longestMS, waits[len(waits)-1]}}, nil
}

func joinScenario() scenario {
	return scenario{"join", "a run spawns 10,000 no-op children and joins them; the same messages are enqueued and drained with no run", []contender{
		{"qgen", joining(true)}, {"qgen, no run", joining(false)},
	}}
}

func joining(asChildren bool) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) ([]figure, error) {
		if err := gen.Migrate(ctx, l.pool); err != nil {
			return nil, err
		}
		n, client := l.size(10_000), gen.NewClient(l.pool)
		return l.timed(ctx, n, func() error {
			if !asChildren {
				working, done := countdown(ctx, n)
				_, err := client.Task.EnqueueMany(ctx, make([]gen.TaskParams, n))
				if err != nil {
					return err
				}
				return serve(working, l.pool, gen.TaskQueue, gen.Handlers{Task: onNumber(func(context.Context, int64) error {
					done()
					return nil
				})})
			}
			working, done := countdown(ctx, 1)
			worker, err := gen.NewWorker(l.pool, gen.Handlers{
				Child: gen.ChildHandlerFunc(func(context.Context, *framework.Job[gen.Child]) error { return nil }),
				Flow: gen.FlowHandlerFunc(func(ctx context.Context, run *gen.FlowRun, _ *framework.Job[gen.Flow]) error {
					_ = run.SpawnChild(ctx, make([]gen.ChildParams, n)...) // the next call returns its error too
					ends, err := run.JoinChild(ctx)
					if len(ends) == n {
						done()
					}
					return err
				}),
			}, framework.Config{Queues: []string{gen.FlowQueue, gen.ChildQueue}, Logger: quiet})
			if err == nil {
				_, err = client.Flow.Enqueue(ctx, gen.FlowParams{})
			}
			if err != nil {
				return err
			}
			return worker.Run(working)
		})
	}
}
