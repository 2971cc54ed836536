package lease

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/plan"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

var headSweeping = loop.Purpose{Name: "head sweep", Lane: trip.Slow}

// SweepSettings are what the sweeps of one shard need.
type SweepSettings struct {
	Shard     *fetch.Shard
	Ledger    *ledger.Ledger
	Reclaimer *Reclaimer
	Sweep     statement.Func[statement.Sweep, []statement.Live]
	Recheck   statement.Func[statement.Recheck, []statement.Live]

	Lease       time.Duration
	MaxAttempts int
	// Empty hears of a sweep that found nothing, and whether that was a cheap one from the head.
	Empty func(cheap bool)
	// Passed hears of rows that receives have passed over, as they do those that a frozen worker has locked.
	Passed func()
}

// Sweeper looks behind the anchor for messages that are free again.
type Sweeper struct {
	SweepSettings
	loop       *loop.Loop
	near, head *loop.Task
	suspects   []place // that the last sweep found, in order
}

// place is a queued row, and its level of priority.
type place struct {
	anchor.Live
	level int
}

// NewSweeper returns the sweeper of a shard.
func NewSweeper(s SweepSettings) *Sweeper {
	route := s.Shard.Route
	return &Sweeper{SweepSettings: s, loop: route.Loop(), near: route.Task(loop.Purpose{Name: "sweep"}), head: route.Task(headSweeping)}
}

// levelSweep is the sweep of one level of priority, and what it saw.
type levelSweep struct {
	sweep        *anchor.Sweep
	inSpan, byID []statement.Live
}

// Turn begins the sweep that is due.
func (s *Sweeper) Turn() {
	sweeps, anchors := &s.Shard.Sweeps, s.Shard.Planner.Anchors
	if at, ok := sweeps.Due(); !ok || !s.loop.Due(at) {
		return
	}
	began, task := s.loop.Now(), s.near
	head := sweeps.Begin(began)
	if head {
		task = s.head
		s.loop.Due(began.Add(plan.SweepEvery))
	}
	levels := make([]levelSweep, len(anchors))
	var steps []trip.Step
	for i := range levels {
		steps = append(steps, s.begin(&levels[i], i, head)...)
	}
	task.Send(steps, func(report trip.Report, err error) {
		if err != nil {
			sweeps.Fail(s.loop.Now(), head)
			for i, l := range levels {
				anchors[i].AbortSweep(l.sweep)
			}
			return
		}
		took := report.Received.Sub(report.Sent)
		sweeps.Finish(began, took, head)
		s.suspects = nil
		if !slices.ContainsFunc(levels, func(l levelSweep) bool { return len(l.inSpan)+len(l.byID) > 0 }) {
			s.Empty(head && took < plan.CheapSweep)
		}
		for i, l := range levels {
			s.finish(l, i, report.Snapshot.Clock)
		}
	})
}

func (s *Sweeper) begin(l *levelSweep, level int, head bool) []trip.Step {
	if a := s.Shard.Planner.Anchors[level]; head {
		l.sweep = a.HeadSweep()
	} else {
		l.sweep = a.Sweep(plan.SweepEvery)
	}
	maxAttempts := int32(s.MaxAttempts)
	steps := []trip.Step{trip.Call(s.Sweep, statement.Sweep{Span: statement.SpanOf(level, l.sweep.Span), Limit: anchor.SweepLimit, MaxAttempts: maxAttempts}, &l.inSpan)}
	if len(l.sweep.IDs) > 0 {
		steps = append(steps, trip.Call(s.Recheck, statement.Recheck{IDs: l.sweep.IDs, MaxAttempts: maxAttempts}, &l.byID))
	}
	return steps
}

func (s *Sweeper) finish(l levelSweep, level int, clock anchor.Stamp) {
	const leastGap = plan.SweepEvery / 4
	sweeps, now := &s.Shard.Sweeps, s.loop.Now()
	inSpan, byID := live(l.inSpan), live(l.byID)
	found := s.Shard.Planner.Anchors[level].FinishSweep(l.sweep, clock, inSpan, byID)
	for _, row := range found.Suspects {
		s.suspects = append(s.suspects, place{row, level})
	}
	if found.More {
		sweeps.Continue(now)
	}
	passed := len(found.Lapsed) > 0
	for _, row := range slices.Concat(inSpan, byID) {
		switch left := row.LeasedUntil.Sub(clock); {
		case row.Token == 0:
			passed = passed || row.Due <= clock
		case s.Shard.Disowned(row.Token) && s.Ledger.Find(row.ID) == nil:
			s.Reclaimer.adopt(place{row, level}, outcome.Release)
		case left > 0 && left < s.Lease/ticks*(ticks-overdueAfter):
			sweeps.NoLaterThan(now.Add(max(left, leastGap)))
		}
	}
	if s.Reclaimer.add(level, found.Lapsed); passed {
		s.Passed()
	}
}

func live(rows []statement.Live) []anchor.Live {
	out := make([]anchor.Live, len(rows))
	for i, row := range rows {
		out[i] = anchor.Live{
			Position: anchor.Position{Due: statement.Stamp(row.DueAt), ID: row.ID},
			Token:    row.Token, LeasedUntil: statement.Stamp(row.LeasedUntil), Suspect: row.Suspect,
		}
	}
	return out
}
