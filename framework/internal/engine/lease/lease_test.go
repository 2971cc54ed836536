package lease_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/plan"
	"github.com/qgen-go/qgen/framework/internal/engine/lease"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/engine/report"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/testing/ablation"
)

const length = time.Second

func running(w *looptest.World, held *ledger.Ledger, id int64) *ledger.Call {
	call := held.Seat(w.Leased(held, id, length))
	call.Context.Begin(context.Background(), w.Now(), 0)
	held.Move(call, ledger.Running)
	return call
}

func TestHandlerIsStoppedBeforeItsLeaseLapsesAndOnlyThen(t *testing.T) {
	looptest.Seeds(t, 20, func(t *testing.T, w *looptest.World) {
		const kept, cancelled, stolen = 1, 2, 3
		l, _, _ := w.Loop()
		held, outage, until := ledger.New(1, length), w.Now().Add(3*length+w.Within(length)), w.Now().Add(length)
		l.Add(lease.NewRenewer(l, held, length, []lease.RenewStore{{
			Route: l.Routes(nil)[0],
			Renew: func(_ context.Context, _ statement.DB, a statement.Renew) ([]statement.Miss, error) {
				if w.Now().After(outage) {
					return nil, looptest.ErrSilence
				} else if w.OneIn(4) {
					return []statement.Miss{{ID: kept, Busy: true}, {ID: stolen}}, nil
				}
				until = w.Now().Add(a.Lease)
				return []statement.Miss{{ID: stolen}}, nil
			},
			Cancelling: func(context.Context, statement.DB, []int64) ([]int64, error) { return []int64{cancelled}, nil },
		}}, func() {}))
		calls := []*ledger.Call{nil, running(w, held, kept), running(w, held, cancelled), running(w, held, stolen)}
		if w.Run(length / 2); calls[cancelled].Context.Err() == nil || calls[stolen].Context.Err() == nil {
			t.Error("a handler goes on although its message is cancelled or taken")
		}
		w.Until(time.Minute, func() bool { return calls[kept].Context.Err() != nil })
		if left := until.Sub(w.Now()); w.Now().Before(outage) || left < length/11 || left > length/9 {
			t.Errorf("the handler was stopped with %s of its lease left", left)
		}
	})
}

// lapsedRows is a paused queue whose workers have all died.
type lapsedRows struct {
	rows    []statement.Live
	refused int64
}

func (q *lapsedRows) sweep(_ context.Context, _ statement.DB, a statement.Sweep) ([]statement.Live, error) {
	from := int(max(a.FromID, 0))
	return slices.Clone(q.rows[from:min(from+int(a.Limit), len(q.rows))]), nil
}

func (q *lapsedRows) reclaim(_ context.Context, _ statement.DB, f statement.Fence) (missed []statement.Miss, _ error) {
	if slices.Contains(f.IDs, q.refused) {
		return nil, looptest.Refusal()
	}
	for _, id := range f.IDs {
		if q.rows[id].Token == 0 {
			missed = append(missed, statement.Miss{ID: id})
		}
		q.rows[id].Token = 0
	}
	return missed, nil
}

func (*lapsedRows) states(_ context.Context, _ statement.DB, ids []int64) (states []statement.Standing, _ error) {
	for _, id := range ids {
		states = append(states, statement.Standing{ID: id, State: "unknown"})
	}
	return states, nil
}

func TestEveryLapsedLeaseEndsAlthoughOneIsRefused(t *testing.T) {
	looptest.Seeds(t, 3, func(t *testing.T, w *looptest.World) {
		const n = 2*anchor.SweepLimit + 100
		l, p, _ := w.Loop()
		p.Waits = map[trip.Lane]time.Duration{trip.Ordinary: time.Minute} // they must not wait behind the receives
		q, past := &lapsedRows{refused: w.Int64N(n)}, statement.Timestamptz(w.Clock().Add(-time.Minute))
		for id := range int64(n) {
			q.rows = append(q.rows, statement.Live{ID: id, DueAt: past, Token: 7, LeasedUntil: past})
		}
		held := ledger.New(1, length)
		tally := report.NewTally(held)
		shard := fetch.NewShard(l.Routes(nil)[0], fetch.Store{}, nil, plan.New(1, 1, time.Second, ablation.Off{}), time.Second)
		reclaimer := lease.NewReclaimer(lease.ReclaimSettings{Shard: shard, Ledger: held, AtMostOnce: true, Reclaim: q.reclaim, States: q.states})
		l.Add(reclaimer, lease.NewSweeper(lease.SweepSettings{Shard: shard, Ledger: held, Reclaimer: reclaimer, Sweep: q.sweep}).WhilePaused(time.Hour))
		w.Run(time.Second)
		if m := held.Find(q.refused); tally.Failed != n-1 || len(held.All()) != 1 || m == nil || m.Outcome.State != outcome.Unknown || m.Lease.Token != 7 {
			t.Errorf("%d of %d leases were ended, and the refused one is %+v", tally.Failed, n, m)
		}
	})
}
