package fetch

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/plan"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// Receiving is the purpose of a trip with a lease.
var Receiving = loop.Purpose{Name: "receive", Lasting: true, Vital: true}

// Row is one that a lease returned.
type Row struct {
	*ledger.Message
	Enqueued anchor.Stamp
	Lapses   int
	Locked   int             // see [statement.Leased]
	Parked   bool            // not leased after all: its key has no room
	Drawn    statement.Drawn // zero unless a draw returned it
	Unfit    error           // why its body could not be read
}

// Lease is the statement that leases messages.
type Lease = statement.Func[statement.Lease, []Row]

// Store is the statements that fetch from one shard.
type Store struct {
	Lease Lease
	Peek  statement.Func[statement.Peek, []statement.Due]
	// Places is set if a success can be stored by its row's place.
	Places bool
}

// Typed converts the rows of a generated lease or draw.
func Typed[Args, M any](lease statement.Func[Args, []statement.Leased[M]]) statement.Func[Args, []Row] {
	return func(ctx context.Context, db statement.DB, args Args) ([]Row, error) {
		leased, err := lease(ctx, db, args)
		rows := make([]Row, len(leased))
		for i := range leased {
			l := &leased[i]
			both := &struct { // in one allocation
				message ledger.Message
				body    M
			}{body: l.Message}
			m := &both.message
			m.Job = ledger.Job{
				ID: l.ID, Attempt: int(l.Attempt), EnqueuedAt: l.EnqueuedAt.Time, DueAt: l.DueAt.Time, ScheduledAt: l.ScheduledAt.Time,
				Trace: l.Trace, Metadata: l.Metadata, Progress: l.Progress, Body: &both.body,
			}
			m.Row = ledger.Row{Level: max(int(l.Level)-1, 0), Due: statement.Stamp(l.DueAt), Key: l.Key, Group: l.Group, Uses: l.Uses, Place: l.Place}
			rows[i] = Row{Message: m, Enqueued: statement.Stamp(l.EnqueuedAt), Lapses: int(l.Lapses), Locked: int(l.Locked), Parked: l.Parked, Drawn: l.Drawn, Unfit: l.Unfit}
		}
		return rows, err
	}
}

// Shard receives from the rows of one route.
type Shard struct {
	Route   *loop.Route
	Planner *plan.Planner
	Sweeps  plan.Sweeps
	// Ride gives what travels ahead of a lease. Outcomes must not while leases fail, as those would roll them back.
	Ride func(failing bool) loop.Cargo
	// Received hears of the end of each ordinary receive.
	Received func()

	store  Store
	intake *Intake
	task   *loop.Task
	within time.Duration                // how far ahead a peek looks
	failed func(statement.Lease, error) // hears of each lease that does
	hinted atomic.Bool
	hint   func(now time.Time) // takes that in
	// parking is how many rows the next lease looks at beyond the free slots: twice
	// what the last one parked. Promoted messages wait behind all that is still to be parked.
	// It only halves after one that parked none, which may have been a rewind.
	parking int
	// disowned holds the tokens of leases whose reply never came, each until its lease would have lapsed.
	disowned map[int64]time.Time
}

// NewShard returns a shard that is polled at the given interval when it is idle.
func NewShard(route *loop.Route, store Store, intake *Intake, planner *plan.Planner, poll time.Duration) *Shard {
	route.Failed = planner.Doubt
	return &Shard{
		Route: route, Planner: planner, store: store, intake: intake, task: route.Task(Receiving), within: 2 * poll, disowned: map[int64]time.Time{},
		Ride: func(bool) loop.Cargo { return loop.Cargo{} }, Received: func() {}, failed: func(statement.Lease, error) {}, hint: planner.Pace.Hint,
	}
}

// Hint says that there may be new messages. Any goroutine can call it.
func (s *Shard) Hint() {
	s.hinted.Store(true)
	s.Route.Loop().Wake()
}

// Disowned reports whether a lease with this token may have committed although its messages never arrived.
func (s *Shard) Disowned(token int64) bool {
	_, ok := s.disowned[token]
	return ok
}

func (s *Shard) disown(token int64) {
	now := s.Route.Loop().Now()
	maps.DeleteFunc(s.disowned, func(_ int64, until time.Time) bool { return until.Before(now) })
	s.disowned[token] = now.Add(s.intake.Lease)
}

// receive carries out a plan, and passes its result to finish unless it fails.
func (s *Shard) receive(p *plan.Receive, finish func(plan.Result)) {
	args := s.intake.ask(p.Limit, p.Spans...)
	args.Reach += int32(max(0, min(s.parking, s.Planner.Rows()-p.Limit)))
	next := make([][]statement.Due, len(p.Spans))
	var peeks []trip.Step
	for level := 0; p.Peek && level < len(next); level++ {
		peeks = append(peeks, s.peek(level, &next[level]))
	}
	s.lease(args, peeks, func(got *receipt, err error) {
		l := s.Route.Loop()
		if s.Received(); got.kept {
			finish(got.result(slices.Concat(next...)))
			s.Sweeps.Received(l.Now(), len(got.rows) > 0)
			return
		}
		s.Planner.Abort(l.Now(), p, l.Rand.Uint64())
		if cannotRead(err) || errors.Is(err, trip.ErrOverBudget) {
			s.Planner.Shrink()
		}
	})
}

func (s *Shard) peek(level int, next *[]statement.Due) trip.Step {
	return trip.Call(s.store.Peek, statement.Peek{Level: int16(level + 1), Within: s.within}, next)
}

func (s *Shard) lease(args statement.Lease, after []trip.Step, then func(*receipt, error)) {
	got := &receipt{args: args}
	s.send(s.task, got, s.Ride(s.Planner.Failing()), trip.Call(s.store.Lease, args, &got.rows), after, func(err error) {
		if err == nil {
			s.parking = max(2*got.parked, s.parking/2)
		} else {
			s.failed(args, err)
		}
		then(got, err)
	})
}

// send sends one trip, whose lease fills a receipt. It confirms the queue's version after the
// lease, so that a migration which the lease had to wait for is not missed.
func (s *Shard) send(task *loop.Task, got *receipt, ride loop.Cargo, lease trip.Step, after []trip.Step, then func(error)) {
	got.meter.Budget = s.intake.Budget
	confirm, confirmed := s.intake.Permit.Confirm()
	changes := s.intake.keys().Changes()
	task.SendChecked(slices.Concat(ride.Steps, []trip.Step{got.meter.Of(lease)}, after), append([]trip.Step{confirm}, changes.Steps...), func(report trip.Report, err error) {
		ride.Arrived(err)
		changes.Arrived(err)
		if got.report = report; err == nil {
			got.parked = s.intake.take(s, got, confirmed())
		} else if s.intake.Budget.Free(got.meter.Total); trip.InDoubt(err) {
			s.disown(got.args.Token)
		}
		then(err)
	})
}

// Probe is a lease of no rows, which shows whether the table and the privileges fit.
func (s *Shard) Probe() trip.Step {
	args := s.intake.arguments(0, anchor.Span{From: anchor.Head, Until: anchor.Dawn})
	return func(ctx context.Context, db statement.DB) error {
		_, err := s.store.Lease(ctx, db, args)
		return err
	}
}

// receipt is one lease and what it returned.
type receipt struct {
	args   statement.Lease
	rows   []Row // in the order of the queue
	meter  trip.Meter
	report trip.Report
	held   int // rows that are now in the ledger
	parked int
	kept   bool // they were not given back
}

func (r *receipt) result(next []statement.Due) plan.Result {
	result := plan.Result{Snapshot: r.report.Snapshot, Leased: len(r.rows), Bytes: r.meter.Total, NextDue: earliest(next)}
	if n := len(r.rows); n > 0 {
		last := r.rows[n-1]
		result.Locked, result.Oldest, result.Last, result.LastLevel = last.Locked, r.rows[0].Row.Due, last.Position(), last.Row.Level
	}
	return result
}

// earliest gives Dusk if there are none.
func earliest(times []statement.Due) anchor.Stamp {
	first := anchor.Dusk
	for _, due := range times {
		first = min(first, statement.Stamp(due))
	}
	return first
}
