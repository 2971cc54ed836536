package engine

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/receive"
	"github.com/qgen-go/qgen/framework/internal/record"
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
	idle     chan *job[M] // to the goroutines that are waiting for another job
	regulars atomic.Int64 // goroutines that stay for more
	trips    int          // in flight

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
	actions  map[action]*actionState
	outage   time.Time // when the database was last out of reach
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
		idle:     make(chan *job[M]),
		planner:  receive.New(q.Options.Concurrency, worker.PollInterval, worker.Off),
		actions:  map[action]*actionState{},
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
	defer close(r.idle)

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
