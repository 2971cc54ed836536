package engine

import (
	"context"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/limit"
	"github.com/qgen-go/qgen/framework/internal/record"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/gen"
)

const (
	// keyReach is how far ahead a key's start times are reserved.
	keyReach = 2 * limit.Stretch
	// A backlog is put off in lots of this length, each due this long before
	// its first start time. A key's row is then written once for each lot.
	keyLot = limit.Stretch / 2
	// forgetEvery is how often the rows of idle keys are deleted.
	forgetEvery = 10 * time.Second
)

// keyRateState holds the jobs of a queue with a rate per key, before they get in line.
type keyRateState[M any] struct {
	untimed []*job[M]
	asking  int // jobs in the trip in flight
	timed   []timedJob[M]
	pauses  map[int64]time.Duration // that handlers asked for, and are yet to be stored

	inFlight bool
	failures int
	retryAt  time.Time
	forgetAt time.Time
}

type timedJob[M any] struct {
	*job[M]
	start, latest time.Time
}

func (s *keyRateState[M]) count() int { return len(s.untimed) + s.asking + len(s.timed) }

// timeKeys puts in line the jobs whose time has come, and asks for times for the others.
func (r *runner[M]) timeKeys() {
	s := &r.keyRates
	for len(s.timed) > 0 && r.due(s.timed[0].start) {
		if next := s.timed[0]; r.now.After(next.latest) {
			s.untimed = append(s.untimed, next.job)
		} else {
			r.enter(callOf(next.job))
		}
		s.timed = s.timed[1:]
	}
	if len(s.untimed)+len(s.pauses) == 0 || s.inFlight || !r.due(s.retryAt) {
		return
	}
	asked, pauses := s.untimed, s.pauses
	s.untimed, s.pauses, s.asking, s.inFlight = nil, nil, len(asked), true
	byKey := map[int64][]*job[M]{}
	for key := range pauses {
		byKey[key] = nil
	}
	for _, j := range asked {
		byKey[j.key] = append(byKey[j.key], j)
	}
	var rows []gen.ReserveKeysRow
	r.send(r.lasting, reserving, r.keyRateSteps(byKey, pauses, &rows), func(report trip.Report, err error) {
		s.asking, s.inFlight = 0, false
		if err != nil {
			r.doubtSchema(err)
			s.failures++
			s.untimed, s.retryAt = append(asked, s.untimed...), r.now.Add(backoff.Outage.After(s.failures))
			for key, pause := range pauses {
				r.brakeKey(key, pause)
			}
			return
		}
		s.failures = 0
		r.latency.Observe(report.Received.Sub(report.Sent))
		r.rates.clock.Observe(report.Snapshot.Clock, report.Sent, report.Received)
		for _, row := range rows {
			r.timed(byKey[row.Key], row)
		}
		slices.SortStableFunc(s.timed, func(a, b timedJob[M]) int { return a.start.Compare(b.start) })
	})
}

func (r *runner[M]) keyRateSteps(byKey map[int64][]*job[M], pauses map[int64]time.Duration, rows *[]gen.ReserveKeysRow) []trip.Step {
	args := gen.ReserveKeysParams{
		Namespace: r.worker.Namespace, Name: r.Name, Lead: time.Duration(r.latency), Reach: keyReach,
		Declared: float64(r.Options.KeyRateCount) / r.Options.KeyRatePer.Seconds(),
	}
	for key, jobs := range byKey {
		args.Keys, args.Wanted, args.Pauses = append(args.Keys, key), append(args.Wanted, int32(len(jobs))), append(args.Pauses, pauses[key])
	}
	steps := []trip.Step{r.lockSlots, func(ctx context.Context, db statement.DB) (err error) {
		*rows, err = gen.New(db).ReserveKeys(ctx, args)
		return err
	}}
	if r.now.After(r.keyRates.forgetAt) {
		r.keyRates.forgetAt = r.now.Add(forgetEvery)
		steps = append(steps, func(ctx context.Context, db statement.DB) error {
			return gen.New(db).ForgetKeys(ctx, gen.ForgetKeysParams{Namespace: args.Namespace, Name: args.Name})
		})
	}
	return steps
}

// timed gives the first of a key's jobs their start times, and puts the others off.
func (r *runner[M]) timed(jobs []*job[M], row gen.ReserveKeysRow) {
	s := &r.keyRates
	if _, braked := s.pauses[row.Key]; braked {
		s.untimed = append(s.untimed, jobs...)
		return
	}
	first, later := r.rates.clock.Local(statement.Stamp(row.FirstAt)), r.rates.clock.Local(statement.Stamp(row.LaterAt))
	for i, j := range jobs {
		if beyond := i - int(row.Starts); beyond >= 0 {
			wait := later.Sub(r.now) + limit.After(beyond, row.FullRate).Truncate(keyLot) - keyLot
			r.settle(j, record.Outcome{State: record.Queued, Delay: max(wait, keyLot), Refund: true, Deferral: true})
			continue
		}
		start := first.Add(limit.After(i, row.PerSecond))
		s.timed = append(s.timed, timedJob[M]{j, start, start.Add(limit.Lateness(row.PerSecond))})
	}
}

// brakeKey takes back this worker's start times for a key, and has the key paused.
func (r *runner[M]) brakeKey(key int64, pause time.Duration) {
	s := &r.keyRates
	if s.pauses == nil {
		s.pauses = map[int64]time.Duration{}
	}
	s.pauses[key] = max(s.pauses[key], pause)
	s.timed = slices.DeleteFunc(s.timed, func(t timedJob[M]) bool {
		if t.key == key {
			s.untimed = append(s.untimed, t.job)
		}
		return t.key == key
	})
}

// dismissTimed gives back the jobs that are waiting for their key's time.
func (r *runner[M]) dismissTimed() {
	s := &r.keyRates
	for _, t := range s.timed {
		s.untimed = append(s.untimed, t.job)
	}
	for _, j := range s.untimed {
		r.settle(j, record.Release)
	}
	s.untimed, s.timed = nil, nil
}
