package engine

import (
	"context"
	"log/slog"
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/receive"
	"github.com/qgen-go/qgen/framework/internal/record"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// runner works one queue. Its fields belong to the goroutine in run, except
// for the channels, the mailbox and what never changes.
type runner[M any] struct {
	*Queue[M]
	worker *shared
	log    *slog.Logger
	policy record.Policy

	running context.Context // ends when the worker is told to stop
	lasting context.Context // ends when it gives up draining
	values  context.Context // never ends; the parent of handlers' contexts

	events   chan func() // what to do now that a trip has ended
	hints    chan struct{}
	finished mailbox[M]
	trips    int // in flight

	now  time.Time
	wake time.Time // the earliest time that anything is waiting for

	held    jobs[M] // leased, with no outcome stored yet
	active  int     // slots taken
	planner *receive.Planner

	schema   schemaState
	renewals renewState
	records  recordState[M]
	sweeps   sweepState
	prunes   pruneState
	drain    drainState
	trouble  map[string]time.Time // when each failing action was last logged
}

func (q *Queue[M]) bind(worker *shared) bound {
	return &runner[M]{
		Queue:    q,
		worker:   worker,
		log:      worker.Log.With("queue", q.Name),
		policy:   record.Policy{MaxAttempts: q.Options.MaxAttempts, Backoff: backoff.Range{Min: q.Options.BackoffMin, Max: q.Options.BackoffMax}},
		events:   make(chan func(), 8),
		hints:    make(chan struct{}, 1),
		finished: mailbox[M]{signal: make(chan struct{}, 1)},
		planner:  receive.New(q.Options.Concurrency, worker.PollInterval, worker.Off),
		trouble:  map[string]time.Time{},
	}
}

func (r *runner[M]) name() string { return r.Name }

func (r *runner[M]) hint() { signal(r.hints) }

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (r *runner[M]) run(ctx context.Context) error {
	r.running, r.values = ctx, context.WithoutCancel(ctx)
	lasting, giveUp := context.WithCancel(r.values)
	defer giveUp()
	r.lasting = lasting

	timer := time.NewTimer(0)
	defer timer.Stop()
	stop := ctx.Done()
	for {
		r.now = time.Now()
		r.wake = r.now.Add(time.Hour)
		r.collect()
		if r.stopping() && r.drained() {
			giveUp()
			return r.leave()
		}
		r.renew()
		if !r.stopping() {
			r.work()
		}
		r.record()

		timer.Reset(time.Until(r.wake))
		select {
		case then := <-r.events:
			r.now = time.Now()
			then()
		case <-r.hints:
			r.planner.Pace.Hint(time.Now())
		case <-stop:
			stop = nil
		case <-r.finished.signal:
		case <-timer.C:
		}
	}
}

// work starts whatever is due that looks for more to do.
func (r *runner[M]) work() {
	if !r.schemaFits() {
		return
	}
	r.receiveSuspect()
	r.receive()
	r.sweep()
	r.prune()
}

// due reports whether the time has come, and otherwise has the runner wake then.
func (r *runner[M]) due(at time.Time) bool {
	if !at.After(r.now) {
		return true
	}
	if at.Before(r.wake) {
		r.wake = at
	}
	return false
}

// send runs a trip in the background, and then calls then on the runner's goroutine.
func (r *runner[M]) send(ctx context.Context, action string, lane trip.Lane, steps []trip.Step, then func(trip.Report, error)) {
	r.background(func() func() {
		report, err := r.worker.conns.Run(ctx, lane, steps...)
		return func() {
			if ctx.Err() == nil {
				r.report(action, err)
			}
			then(report, err)
		}
	})
}

// background calls do on a goroutine of its own, and what it returns on the runner's.
func (r *runner[M]) background(do func() (then func())) {
	r.trips++
	go func() {
		then := do()
		r.events <- func() {
			r.trips--
			then()
		}
	}()
}

// report logs when an action begins to fail, now and then while it does, and when it mends.
func (r *runner[M]) report(action string, err error) {
	const every = 10 * time.Second
	logged, failing := r.trouble[action]
	switch {
	case err == nil && failing:
		delete(r.trouble, action)
		r.log.Info("qgen: " + action + " works again")
	case err != nil && r.now.Sub(logged) >= every:
		r.trouble[action] = r.now
		r.log.Error("qgen: "+action+" failed; trying again", "error", err)
	}
}
