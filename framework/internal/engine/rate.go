package engine

import (
	"context"
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/limit"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/gen"
)

type rateState struct {
	clock    limit.Clock
	inFlight bool
	exists   bool          // the queue's row in qgen.rates
	pause    time.Duration // that a handler asked for, and is yet to be stored
	retryAt  time.Time
	failures int
	received time.Time // when the last receive began
}

// horizon is how far ahead start times are reserved. A message is held for at most twice as long.
func (r *runner[M]) horizon() time.Duration { return r.Options.Lease / 6 }

// claimLead is how long before its start time a call is claimed.
func (r *runner[M]) claimLead() time.Duration {
	if !r.checked {
		return 0
	}
	return time.Duration(r.latency)*5/4 + 2*time.Millisecond
}

// lead is how long it takes from reserving a start time until it can be used.
func (r *runner[M]) lead() time.Duration { return time.Duration(r.latency) + r.claimLead() }

// paced limits a number of free slots to the messages that can start soon.
func (r *runner[M]) paced(free int) int {
	if r.rate == nil {
		return free
	}
	if r.rate.Blocked(r.now) {
		return 0
	}
	stretches := 2 + int(2*r.lead()/limit.Stretch)
	return min(free, stretches*max(r.rate.PerStretch(), r.Options.Batch)-r.line.waiting()-len(r.line.gathering))
}

// worthReceiving keeps a paced queue, whose slots come free one by one, from receiving them one by one.
func (r *runner[M]) worthReceiving(free int) bool {
	if r.rate == nil {
		return true
	}
	enough := min(r.rate.PerStretch(), (r.capacity()+3)/4)
	return free >= enough || r.due(r.rates.received.Add(2*limit.Spacing))
}

// mayStart reports whether the rate lets n messages start now.
func (r *runner[M]) mayStart(n int) bool {
	if r.rate == nil {
		return true
	}
	r.rate.Expire(r.now)
	at, ok := r.rate.Start(0, n)
	return ok && r.due(at)
}

func (r *runner[M]) useStarts(n int) {
	if r.rate != nil {
		r.rate.Take(n)
	}
}

// brake stops this worker's starts at once, and has the others' stopped.
func (r *runner[M]) brake(j *job[M]) {
	if r.rate != nil {
		r.rate.Void()
		r.rates.pause = max(r.rates.pause, j.outcome.Delay)
	} else if r.Options.KeyRateCount > 0 {
		r.brakeKey(j.key, j.outcome.Delay)
	}
}

// firstCall is the number of jobs in the call that starts next.
func (l *line[M]) firstCall() int {
	for _, calls := range []*calls[M]{&l.cleared, &l.claiming, &l.unclaimed} {
		if len(calls.list) > 0 {
			return len(calls.list[0].jobs)
		}
	}
	return 0
}

// reserve gets start times for the calls in line, and learns of changes to the rate.
func (r *runner[M]) reserve() {
	s := &r.rates
	if r.rate == nil || s.inFlight || !r.due(s.retryAt) {
		return
	}
	r.rate.Expire(r.now)
	waiting, first := r.line.waiting(), r.line.firstCall()
	if at, ok := r.rate.Due(waiting, first, r.lead()); s.pause == 0 && (!ok || !r.due(at)) {
		return
	}
	args := gen.ReserveParams{
		Namespace: r.worker.Namespace, Name: r.Name, Declared: r.Options.perSecond(),
		Lead: r.lead(), Horizon: r.horizon() + r.lead(), Stretch: limit.Stretch,
		Wanted: int32(r.rate.Ask(r.now, waiting, first, r.lead())), Needed: int32(first),
	}
	pause := s.pause
	var rows []gen.ReserveRow
	s.inFlight, s.pause = true, 0
	r.send(r.lasting, reserving, reserveSteps(args, !s.exists, pause, &rows), func(report trip.Report, err error) {
		s.inFlight, s.exists = false, err == nil && len(rows) > 0
		if !s.exists {
			r.doubtSchema(err)
			s.failures++
			s.pause, s.retryAt = max(s.pause, pause), r.now.Add(backoff.Outage.After(s.failures))
			return
		}
		s.failures = 0
		r.reserved(rows[0], args.Horizon, report)
	})
}

func reserveSteps(args gen.ReserveParams, ensure bool, pause time.Duration, rows *[]gen.ReserveRow) (steps []trip.Step) {
	if ensure {
		steps = append(steps, func(ctx context.Context, db statement.DB) error {
			return gen.New(db).EnsureRate(ctx, gen.EnsureRateParams{Namespace: args.Namespace, Name: args.Name})
		})
	}
	if pause > 0 {
		steps = append(steps, func(ctx context.Context, db statement.DB) error {
			return gen.New(db).Throttle(ctx, gen.ThrottleParams{Namespace: args.Namespace, Name: args.Name, Pause: pause})
		})
	}
	return append(steps, func(ctx context.Context, db statement.DB) (err error) {
		*rows, err = gen.New(db).Reserve(ctx, args)
		return err
	})
}

func (r *runner[M]) reserved(row gen.ReserveRow, horizon time.Duration, report trip.Report) {
	s := &r.rates
	r.latency.Observe(report.Received.Sub(report.Sent))
	s.clock.Observe(report.Snapshot.Clock, report.Sent, report.Received)
	got := limit.Reservation{Epoch: row.Epoch, First: s.clock.Local(statement.Stamp(row.FirstAt)), PerSecond: row.PerSecond, Starts: int(row.Starts)}
	if within := got.First.Add(-horizon); got.Starts == 0 && within.After(r.now) {
		got.Blocked = within
	}
	if r.rate.Add(got); s.pause > 0 {
		r.rate.Void()
	}
	if r.rate.Blocked(r.now.Add(r.horizon())) {
		r.dismiss(r.rate.InHand())
	}
}
