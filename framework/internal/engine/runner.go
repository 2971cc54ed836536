package engine

import (
	"cmp"
	"context"
	"log/slog"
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

	held     jobs[M] // leased, with no outcome stored yet
	line     line[M]
	active   int // slots taken: by calls in line, and by those started
	started  int
	bytes    int // of the held jobs
	shards   []*shard[M]
	spread   receive.Spread
	slowness time.Duration // how many times as long the pauses of an idle shard are
	sickBay  chan struct{} // the trips of stalled shards take turns, or they could hold every connection
	checked  bool          // a claim comes between lease and handler
	rate     *limit.Rate   // nil if the queue has none
	latency  limit.Latency // of claims and reservations

	schema   schemaState
	claims   claimState
	rates    rateState
	grants   grantState
	keyRates keyRateState[M]
	follows  followState
	renewAt  time.Time
	drain    drainState
	steering steerState
	tally    tallyState
	actions  actions
}

func (q *Queue[M]) bind(worker *shared) bound {
	o := &q.Options
	r := &runner[M]{
		Queue:    q,
		worker:   worker,
		log:      worker.Log.With("queue", q.Name),
		policy:   record.Policy{MaxAttempts: o.MaxAttempts, Backoff: backoff.Range{Min: o.BackoffMin, Max: o.BackoffMax}, AtMostOnce: o.Delivery == AtMostOnce, FollowsUp: o.OnFinish != ""},
		events:   make(chan func(), 8),
		hints:    make(chan struct{}, 1),
		steers:   make(chan struct{}, 1),
		asks:     make(chan func()),
		left:     make(chan struct{}),
		finished: mailbox[M]{signal: make(chan struct{}, 1)},
		grants:   grantState{worker: rand.Int64()},
		held:     jobs[M]{byID: map[int64]*job[M]{}},
		actions:  actions{},
		sickBay:  make(chan struct{}, 1),
		checked:  q.Shards[0].Statements.Claim != nil,
	}
	r.crew.handle, r.crew.most = r.handle, o.Concurrency
	if o.RateCount > 0 {
		r.rate = limit.NewRate(o.perSecond())
	}
	if q.Isolation != "" {
		r.isolation.Store(&q.Isolation)
	}
	slots := min(r.ownCapacity(), cmp.Or(o.GlobalConcurrency, o.Concurrency))
	r.bindShards(slots * max(o.Batch, 1))
	return r
}

func (q *Queue[M]) name() string { return q.Name }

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
		for _, s := range r.shards {
			s.record()
		}

		timer.Reset(time.Until(r.wake))
		select {
		case then := <-r.events:
			r.now = time.Now()
			then()
		case <-r.hints:
			r.takeHints()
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
	r.steer()
	paused := r.steering.paused.Load()
	if !paused {
		for _, s := range r.shards {
			s.receiveSuspect()
		}
		r.receive()
	}
	for _, s := range r.shards {
		switch {
		case paused:
			s.sweepPaused()
		case s.ailing && s.planner.Failing(): // its receives find out when it is back
			continue
		default:
			s.sweep()
			s.repair()
		}
		s.prune()
	}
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
