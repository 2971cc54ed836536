package engine

import (
	"maps"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/anchor"
	"github.com/qgen-go/qgen/framework/internal/receive"
	"github.com/qgen-go/qgen/framework/internal/record"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

type sweepState struct {
	receive.Sweeps
	ready    bool // a receive has put the anchor somewhere
	suspects []suspect
	// disowned holds the tokens of leases whose reply never came, each until its lease would have lapsed.
	disowned map[int64]time.Time
}

// sweep looks behind the anchor for messages that are free again.
func (r *shard[M]) sweep() {
	if at, ok := r.sweeps.Due(); !r.sweeps.ready || !ok || !r.due(at) {
		return
	}
	began, head := r.now, r.sweeps.Begin(r.now)
	kind := sweeping
	if head {
		kind = headSweeping
		r.due(r.now.Add(receive.SweepEvery))
	}
	levels := make([]levelSweep, len(r.planner.Anchors))
	var steps []trip.Step
	for i := range levels {
		steps = append(steps, r.beginSweep(&levels[i], i, head)...)
	}
	r.send(r.running, kind, steps, func(report trip.Report, err error) {
		if err != nil {
			r.sweeps.Fail(r.now, head)
			for i, l := range levels {
				r.planner.Anchors[i].AbortSweep(l.sweep)
			}
			return
		}
		r.sweeps.Finish(began, report.Received.Sub(report.Sent), head)
		r.sweeps.suspects = nil
		if !slices.ContainsFunc(levels, func(l levelSweep) bool { return len(l.inSpan)+len(l.byID) > 0 }) {
			r.rest(head && report.Received.Sub(report.Sent) < receive.CheapSweep)
		}
		for i, l := range levels {
			found := r.planner.Anchors[i].FinishSweep(l.sweep, report.Snapshot.Clock, live(l.inSpan), live(l.byID))
			for _, row := range found.Suspects {
				r.sweeps.suspects = append(r.sweeps.suspects, suspect{row.Position, i})
			}
			if len(found.Lapsed) > 0 || r.planner.Anchors[i].Owes() && slices.ContainsFunc(slices.Concat(l.inSpan, l.byID), func(row statement.Live) bool { return row.Token == 0 }) {
				signal(r.worker.stalls) // receives pass over rows that are locked
			}
			if found.More {
				r.sweeps.Continue(r.now)
			}
			r.releaseDisowned(i, slices.Concat(l.inSpan, l.byID))
			r.reclaim(i, found.Lapsed)
			r.sweepAtLapse(report.Snapshot.Clock, slices.Concat(l.inSpan, l.byID))
		}
	})
}

type suspect struct {
	anchor.Position
	level int
}

// levelSweep is the sweep of one level of priority, and what it saw.
type levelSweep struct {
	sweep        *anchor.Sweep
	inSpan, byID []statement.Live
}

func (r *shard[M]) beginSweep(l *levelSweep, level int, head bool) []trip.Step {
	if a := r.planner.Anchors[level]; head {
		l.sweep = a.HeadSweep()
	} else {
		l.sweep = a.Sweep(receive.SweepEvery)
	}
	maxAttempts := int32(r.Options.MaxAttempts)
	steps := []trip.Step{trip.Call(r.Statements.Sweep,
		statement.Sweep{Span: statement.SpanOf(level, l.sweep.Span), Limit: anchor.SweepLimit, MaxAttempts: maxAttempts}, &l.inSpan)}
	if len(l.sweep.IDs) > 0 {
		steps = append(steps, trip.Call(r.Statements.Recheck, statement.Recheck{IDs: l.sweep.IDs, MaxAttempts: maxAttempts}, &l.byID))
	}
	return steps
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

// sweepAtLapse brings the next sweep forward to the end of a lease that nobody is renewing.
func (r *shard[M]) sweepAtLapse(clock anchor.Stamp, rows []statement.Live) {
	const leastGap = receive.SweepEvery / 4
	for _, row := range rows {
		if left := statement.Stamp(row.LeasedUntil).Sub(clock); row.Token != 0 && left > 0 && left < r.Options.Lease/2 {
			r.sweeps.NoLaterThan(r.now.Add(max(left, leastGap)))
		}
	}
}

// disown notes a lease that may have committed although its messages never
// arrived. Those that sweeps find with its token are given back at no cost.
func (r *shard[M]) disown(token int64) {
	if r.sweeps.disowned == nil {
		r.sweeps.disowned = map[int64]time.Time{}
	}
	maps.DeleteFunc(r.sweeps.disowned, func(_ int64, until time.Time) bool { return until.Before(r.now) })
	r.sweeps.disowned[token] = r.now.Add(r.Options.Lease)
}

func (r *shard[M]) releaseDisowned(level int, rows []statement.Live) {
	if len(r.sweeps.disowned) == 0 {
		return
	}
	for _, row := range rows {
		if _, ok := r.sweeps.disowned[row.Token]; ok && r.held.byID[row.ID] == nil {
			r.adopt(level, live([]statement.Live{row})[0], record.Release)
		}
	}
}
