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

// outageGrace is how long after an outage a worker reclaims nothing. Every
// worker's leases lapse in a long one, and they have outcomes waiting to be stored.
const outageGrace = 3 * time.Second

type sweepState struct {
	receive.Sweeps
	ready    bool // a receive has put the anchor somewhere
	suspects []anchor.Live
	// disowned holds the tokens of leases whose reply never came, each until its lease would have lapsed.
	disowned map[int64]time.Time
}

// sweep looks behind the anchor for messages that are free again.
func (r *runner[M]) sweep() {
	if at, ok := r.sweeps.Due(); !r.sweeps.ready || !ok || !r.due(at) {
		return
	}
	began, head := r.now, r.sweeps.Begin(r.now)
	var sweep *anchor.Sweep
	kind := sweeping
	if head {
		sweep, kind = r.planner.Anchor.HeadSweep(), headSweeping
		r.due(r.now.Add(receive.SweepEvery))
	} else {
		sweep = r.planner.Anchor.Sweep(receive.SweepEvery)
	}
	var inSpan, byID []statement.Live
	maxAttempts := int32(r.Options.MaxAttempts)
	steps := []trip.Step{trip.Call(r.Statements.Sweep,
		statement.Sweep{Span: statement.SpanOf(sweep.Span), Limit: anchor.SweepLimit, MaxAttempts: maxAttempts}, &inSpan)}
	if len(sweep.IDs) > 0 {
		steps = append(steps, trip.Call(r.Statements.Recheck, statement.Recheck{IDs: sweep.IDs, MaxAttempts: maxAttempts}, &byID))
	}
	r.send(r.running, kind, steps, func(report trip.Report, err error) {
		if err != nil {
			r.sweeps.Fail(r.now, head)
			r.planner.Anchor.AbortSweep(sweep)
			return
		}
		r.sweeps.Finish(began, report.Received.Sub(report.Sent), head)
		found := r.planner.Anchor.FinishSweep(sweep, report.Snapshot.Clock, live(inSpan), live(byID))
		r.sweeps.suspects = found.Suspects
		if found.More {
			r.sweeps.Continue(r.now)
		}
		r.releaseDisowned(inSpan, byID)
		r.reclaim(found.Lapsed)
	})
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

// reclaim frees messages whose leases have lapsed, where they stand in the queue.
func (r *runner[M]) reclaim(lapsed []anchor.Live) {
	if len(lapsed) == 0 || r.stopping() || r.now.Sub(r.outage) < outageGrace {
		return
	}
	var fence statement.Fence
	for _, row := range lapsed {
		if own := r.held.byID[row.ID]; own == nil || own.token != row.Token {
			fence.Add(row.ID, row.Token)
		}
	}
	if len(fence.IDs) == 0 {
		return
	}
	var missed []statement.Miss
	r.send(r.lasting, reclaiming, []trip.Step{trip.Call(r.Statements.Reclaim, fence, &missed)}, func(_ trip.Report, err error) {
		if n := len(fence.IDs) - len(missed); err == nil && n > 0 {
			r.log.Warn("qgen: took back messages whose worker went silent", "messages", n)
			r.sweeps.Continue(r.now)
		}
	})
}

// disown notes a lease that may have committed although its messages never
// arrived. Those that sweeps find with its token are given back at no cost.
func (r *runner[M]) disown(token int64) {
	if r.sweeps.disowned == nil {
		r.sweeps.disowned = map[int64]time.Time{}
	}
	maps.DeleteFunc(r.sweeps.disowned, func(_ int64, until time.Time) bool { return until.Before(r.now) })
	r.sweeps.disowned[token] = r.now.Add(r.Options.Lease)
}

func (r *runner[M]) releaseDisowned(inSpan, byID []statement.Live) {
	if len(r.sweeps.disowned) == 0 {
		return
	}
	for _, row := range slices.Concat(inSpan, byID) {
		if _, ok := r.sweeps.disowned[row.Token]; ok && r.held.byID[row.ID] == nil {
			j := &job[M]{Message: Message[M]{ID: row.ID}, due: statement.Stamp(row.DueAt), token: row.Token, lost: true, inDoubt: true}
			r.held.add(j)
			r.settle(j, record.Release)
		}
	}
}
