package engine

import (
	"cmp"
	"context"
	"log/slog"
	"math"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/limit"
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

	events     chan func() // what to do now that a trip has ended
	hints      chan struct{}
	steers     chan struct{}
	asks       chan func() // from other goroutines, until left is closed
	left       chan struct{}
	afterwards sync.Mutex // guards the runner's state once left is closed
	finished   mailbox[M]
	crew       crew[M]
	launching  atomic.Int64                   // at-most-once jobs that are started, but whose goroutines have yet to run
	isolation  atomic.Pointer[pgx.TxIsoLevel] // nil until it is known
	trips      int                            // in flight

	now  time.Time
	wake time.Time // the earliest time that anything is waiting for

	held    jobs[M] // leased, with no outcome stored yet
	line    line[M]
	active  int // slots taken: by calls in line, and by those started
	started int
	planner *receive.Planner
	rate    *limit.Rate   // nil if the queue has none
	latency limit.Latency // of claims and reservations

	schema   schemaState
	claims   claimState
	rates    rateState
	grants   grantState
	keys     keyState
	keyRates keyRateState[M]
	follows  followState
	renewals renewState
	records  recordState[M]
	sweeps   sweepState
	prunes   pruneState
	drain    drainState
	steering steerState
	tally    tallyState
	actions  map[action]*actionState
	outage   time.Time // when the database was last out of reach
}

func (q *Queue[M]) bind(worker *shared) bound {
	o := &q.Options
	r := &runner[M]{
		Queue:    q,
		worker:   worker,
		log:      worker.Log.With("queue", q.Name),
		policy:   record.Policy{MaxAttempts: o.MaxAttempts, Backoff: backoff.Range{Min: o.BackoffMin, Max: o.BackoffMax}, AtMostOnce: o.Delivery == AtMostOnce},
		events:   make(chan func(), 8),
		hints:    make(chan struct{}, 1),
		steers:   make(chan struct{}, 1),
		asks:     make(chan func()),
		left:     make(chan struct{}),
		finished: mailbox[M]{signal: make(chan struct{}, 1)},
		grants:   grantState{worker: rand.Int64()},
		held:     jobs[M]{byID: map[int64]*job[M]{}},
		keys:     keyState{repairFrom: math.MinInt64},
		actions:  map[action]*actionState{},
	}
	r.crew.handle, r.crew.most = r.handle, o.Concurrency
	if o.RateCount > 0 {
		r.rate = limit.NewRate(o.perSecond())
	}
	if q.Isolation != "" {
		r.isolation.Store(&q.Isolation)
	}
	slots := min(r.ownCapacity(), cmp.Or(o.GlobalConcurrency, o.Concurrency))
	r.planner = receive.New(slots*max(o.Batch, 1), max(o.Priorities, 1), worker.PollInterval, worker.Off)
	return r
}

func (q *Queue[M]) name() string { return q.Name }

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
	defer r.crew.close()
	defer close(r.left)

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
		r.grant()
		r.advance()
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
		case <-r.steers:
			r.steering.looks, r.steering.at = 2, time.Time{}
		case ask := <-r.asks:
			ask()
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
	if r.steer(); r.steering.paused.Load() {
		r.sweepPaused()
	} else {
		r.receiveSuspect()
		r.receive()
		r.sweep()
		r.repair()
	}
	r.prune()
	r.follow()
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
