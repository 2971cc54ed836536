package queuetest

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/framework/internal/engine/chores/schedule"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// lookEvery is the pause between two looks at what is left to do.
const lookEvery = 5 * time.Millisecond

// Tally counts how the attempts of one [Drain] ended, in all queues. Messages that
// were snoozed, throttled or cancelled are in none of the counts.
type Tally struct {
	Done    int
	Retried int // failed, and now waiting for another attempt
	Failed  int // left dead or unknown
}

// DrainOption changes one call of [Drain].
type DrainOption func(*drain)

// Within gives [Drain] d of real time to finish. The default is 30 s.
func Within(d time.Duration) DrainOption { return func(r *drain) { r.within = d } }

// Drain runs a worker on a [Database] until nothing is left that it could do
// now, stops it, and returns what it did. Call it again as often as needed.
//
// It takes in all that follows: messages that handlers enqueue, on_finish, the
// completions of sealed groups, and the next messages of keys. When the queues are
// idle it fires the earliest instant that a schedule has passed, and starts over.
//
// The clock stands still (see [Now]), so a delayed message stays until [Advance]
// makes it due, and so does a retry, however short its backoff. For the same reason
// rate, key_rate and batch_wait do not apply. Queues that are paused or that the
// worker does not serve are left as they are, as is a key behind a dead message.
//
// A handler's error does not fail the test: it is logged, and counted in the
// tally. Drain fails the test if the worker cannot run or does not finish in time.
func Drain(t testing.TB, worker *framework.Worker, options ...DrainOption) Tally {
	t.Helper()
	if worker == nil {
		t.Fatalf("queuetest: the worker is nil; check the error from NewWorker")
	}
	out := &testLog{out: t.Output()}
	defer out.close()
	d := &drain{
		worker: (*engine.Worker)(worker).Rehearse(slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: slog.LevelWarn}))),
		within: 30 * time.Second,
	}
	for _, apply := range options {
		apply(d)
	}
	d.conn = connect(t, d.worker.Pool())
	defer d.conn.Close(t.Context())
	queues, err := stopClock(t.Context(), d.conn)
	check(t, err)
	d.watch, err = newWatch(d.worker, queues)
	check(t, err)

	running, stop := context.WithCancelCause(t.Context())
	defer stop(nil)
	stopped := make(chan error, 1)
	go func() {
		stopped <- d.worker.Run(running)
		stop(errStopped)
	}()
	tally, err := d.settle(t.Context(), running)
	stop(nil)
	check(t, errors.Join(err, <-stopped))
	return tally
}

var errStopped = errors.New("the worker stopped before the queues were drained")

// drain is one call of Drain.
type drain struct {
	worker engine.Rehearsal
	within time.Duration
	conn   *pgx.Conn
	watch  watch
	skips  bool
}

// settle returns once the worker has nothing to do. The time limit is not on ctx,
// whose end would close the connection that the report needs.
func (d *drain) settle(ctx, running context.Context) (Tally, error) {
	deadline := time.Now().Add(d.within)
	for {
		chores, err := d.watch.look(ctx, d.conn)
		if err != nil {
			return Tally{}, err
		}
		// After the look, so that its counts cover all that the look found finished.
		status, err := d.worker.Status(ctx)
		if err != nil {
			return Tally{}, err
		}
		tally, idle := count(status)
		switch {
		case idle && len(chores) == 0:
			if skipped, err := d.skipWait(ctx); !skipped {
				return tally, err
			} else if time.Now().After(deadline) {
				return tally, errors.New("the runs go on waiting however far the clock moves; drain without SkipWaits, and use Advance")
			}
		case time.Now().After(deadline):
			return tally, d.report(ctx, chores, status)
		case idle && chores[0].kind == firing:
			if err := d.fire(ctx, chores[0].queue); err != nil {
				return tally, err
			}
		}
		for _, c := range chores {
			d.worker.Hurry(running, c.queue)
		}
		select {
		case <-time.After(lookEvery):
		case <-running.Done():
			return tally, context.Cause(running)
		}
	}
}

// count adds up what a worker has done, and reports whether it is up and holds no message.
func count(status engine.Status) (tally Tally, idle bool) {
	idle = status.Phase == engine.Working
	for _, q := range status.Queues {
		tally.Done += int(q.Total.Done)
		tally.Retried += int(q.Total.Retried)
		tally.Failed += int(q.Total.Failed)
		idle = idle && q.Held == 0
	}
	return tally, idle
}

// fire enqueues for the earliest instant that a schedule of the queue has passed.
func (d *drain) fire(ctx context.Context, queue string) error {
	schedules := schedule.Runner{
		Namespace: d.worker.Namespace(), Name: queue,
		Enqueue: func(ctx context.Context, db txn.DB, message []byte, at time.Time) error {
			return d.worker.Restorer(queue)(ctx, db, message, at)
		},
	}
	if err := pgx.BeginFunc(ctx, d.conn, func(tx pgx.Tx) error { return schedules.Step(ctx, tx) }); err != nil {
		return fmt.Errorf("a schedule of queue %s cannot enqueue its message: %w", queue, err)
	}
	return nil
}
