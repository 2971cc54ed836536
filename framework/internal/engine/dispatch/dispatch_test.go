package dispatch_test

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/control/gen"
)

const lease = time.Hour

// rig is a chain whose handlers each take up to 20 ms.
type rig struct {
	*looptest.World
	*dispatch.Chain
	process *looptest.Process
	open    bool
	takes   func() time.Duration
	starts  []start
	most    int // calls at once
	last    int64
}

type start struct {
	at       time.Time
	messages []*ledger.Message
}

func newRig(w *looptest.World, slots int) *rig {
	l, p, _ := w.Loop()
	r, held := &rig{World: w, process: p, open: true}, ledger.New(1, lease)
	r.takes = func() time.Duration { return w.Within(20 * time.Millisecond) }
	r.Chain = dispatch.New(dispatch.Settings{Loop: l, Ledger: held, Slots: slots, Open: func() bool { return r.open }, Start: func(c *ledger.Call) {
		c.Context.Begin(context.Background(), w.Now(), 0)
		held.Move(c, ledger.Running)
		r.starts, r.most = append(r.starts, start{w.Now(), c.Messages()}), max(r.most, held.Calls(ledger.Running))
		w.After(r.takes(), func() {
			for _, m := range c.Messages() {
				held.Settle(m, outcome.Outcome{State: outcome.Done, Returned: true})
			}
			p.Poke()
		})
	}})
	l.Add(r.Chain)
	return r
}

// feed leases so many messages as the chain has room for them, and lets it work for a time.
func (r *rig) feed(n int64, d time.Duration) {
	for end := r.Now().Add(d); r.Now().Before(end); r.Run(5 * time.Millisecond) {
		for free := r.Free(0); free > 0 && r.last < n; free-- {
			r.last++
			m := r.Leased(r.Ledger, r.last, lease)
			m.Row.Key = r.last % 3
			r.Admit(m)
		}
		r.process.Poke()
	}
}

func (r *rig) started() (n int) {
	for _, s := range r.starts {
		n += len(s.messages)
	}
	return n
}

func TestPlainChainStartsAMessageAtOnce(t *testing.T) {
	r := newRig(looptest.New(t, 0), 2)
	if r.Admit(r.Leased(r.Ledger, 1, lease)); len(r.starts) != 1 || r.Free(0) != 1 || r.Free(1) != 0 {
		t.Errorf("it started %d, and has room for %d", len(r.starts), r.Free(0))
	}
}

func TestBatchesAreFullOrHaveWaited(t *testing.T) {
	looptest.Seeds(t, 20, func(t *testing.T, w *looptest.World) {
		r, size, n := newRig(w, 3), 2+w.IntN(9), 1+w.IntN(200)
		dispatch.AddBatch(r.Chain, dispatch.Batch{Size: size, Wait: time.Second, MaxAttempts: 5, Coming: func() bool { return false }})
		r.feed(int64(n), 4*time.Second)
		for _, s := range r.starts {
			if waited := s.at.Sub(s.messages[0].Lease.Began); len(s.messages) > size || len(s.messages) < size && waited < time.Second {
				t.Errorf("a batch of %d started after %s, with batch = %d", len(s.messages), waited, size)
			}
		}
		if r.started() != n || r.most > 3 {
			t.Errorf("%d of %d messages started, in up to %d calls at once", r.started(), n, r.most)
		}
	})
}

func TestClaimsAreBoundedAndSingleOutARefusedMessage(t *testing.T) {
	looptest.Seeds(t, 20, func(t *testing.T, w *looptest.World) {
		const group, n, refused, unwanted = 8, 200, 77, 99
		r, claimed := newRig(w, 50), map[int64]bool{}
		claim := func(_ context.Context, _ statement.DB, f statement.Fence) (missed []statement.Unclaimed, _ error) {
			if slices.Contains(f.IDs, refused) {
				return nil, looptest.Refusal()
			}
			for _, id := range f.IDs {
				if busy := w.OneIn(20); busy || id == unwanted {
					missed = append(missed, statement.Unclaimed{Miss: statement.Miss{ID: id, Busy: busy}, Cancelled: !busy})
				} else {
					claimed[id] = true
				}
			}
			if unstarted := len(claimed) - r.started(); unstarted > group {
				t.Errorf("%d messages are claimed and have not started", unstarted)
			}
			return missed, map[bool]error{true: looptest.ErrSilence}[w.OneIn(15)]
		}
		dispatch.AddClaim(r.Chain, dispatch.Claim{
			Group: group, Launching: func() int { return 0 }, Policy: outcome.Policy{MaxAttempts: 1, AtMostOnce: true}, Open: looptest.Nothing,
			Shards: []dispatch.ClaimShard{{Route: r.Chain.Loop.Routes(nil)[0], Claim: claim}},
		})
		r.feed(n, 5*time.Second)
		for _, s := range r.starts {
			if !claimed[s.messages[0].ID] {
				t.Errorf("message %d started unclaimed", s.messages[0].ID)
			}
		}
		if r.started() != n-2 || r.Ledger.Find(refused).Outcome.State != outcome.Dead || r.Ledger.Find(unwanted) != nil {
			t.Errorf("%d messages started, and the refused one has %+v", r.started(), r.Ledger.Find(refused).Outcome)
		}
	})
}

// spaced is a shared row of start times, 10 ms apart.
type spaced struct{ next anchor.Stamp }

func (s *spaced) take(soonest anchor.Stamp, n int32) pgtype.Timestamptz {
	first := max(s.next, soonest)
	s.next = first.Add(time.Duration(n) * 10 * time.Millisecond)
	return statement.Timestamptz(first)
}

// expectSpaced checks that no eleven starts fall within much less than 100 ms.
func expectSpaced(t *testing.T, starts []start) {
	t.Helper()
	for i := 10; i < len(starts); i++ {
		if gap := starts[i].at.Sub(starts[i-10].at); gap < 70*time.Millisecond {
			t.Fatalf("eleven messages started within %s", gap)
		}
	}
}

func TestRateSpacesStartsAndAPauseGivesTheRestBack(t *testing.T) {
	looptest.Seeds(t, 10, func(t *testing.T, w *looptest.World) {
		r, row := newRig(w, 100), new(spaced)
		dispatch.AddRate(r.Chain, dispatch.Rate{PerSecond: 100, Horizon: time.Second, Ensure: looptest.Nothing, Reserve: func(_ context.Context, _ statement.DB, p gen.ReserveParams) ([]gen.ReserveRow, error) {
			n := min(p.Wanted, 20)
			return []gen.ReserveRow{{FirstAt: row.take(w.Clock().Add(p.Lead), n), PerSecond: 100, Starts: n}}, nil
		}})
		r.feed(1000, 3*time.Second)
		expectSpaced(t, r.starts)
		started, waiting := r.started(), r.Ledger.Unstarted()
		r.open = false
		if w.Run(time.Second); started < 280 || waiting == 0 || r.started() != started || r.Ledger.Slots() != 0 {
			t.Errorf("%d started in 3 s and %d in the pause; %d slots are still taken", started, r.started()-started, r.Ledger.Slots())
		}
	})
}

func TestARateLeasesEnoughToLastWhileReceivesWaitForAConnection(t *testing.T) {
	r := newRig(looptest.New(t, 0), 1000)
	dispatch.AddRate(r.Chain, dispatch.Rate{PerSecond: 100})
	before := r.Free(0)
	for range 10 {
		r.Received(300 * time.Millisecond)
	}
	if more := r.Free(0) - before; more < 30 {
		t.Errorf("it leases %d more messages for a wait in which 30 start", more)
	}
}

func TestKeyRateSpacesEachKeyAndPutsTheRestOff(t *testing.T) {
	looptest.Seeds(t, 10, func(t *testing.T, w *looptest.World) {
		r, keys := newRig(w, 300), [3]spaced{}
		dispatch.AddKeyRate(r.Chain, dispatch.KeyRate{PerSecond: 100, Lock: looptest.Nothing, Forget: looptest.Nothing, Reserve: func(_ context.Context, _ statement.DB, p gen.ReserveKeysParams) (rows []gen.ReserveKeysRow, _ error) {
			for i, key := range p.Keys {
				n := min(p.Wanted[i], 40)
				first := keys[key].take(w.Clock().Add(p.Lead+5*time.Millisecond), n)
				rows = append(rows, gen.ReserveKeysRow{Key: key, FirstAt: first, LaterAt: statement.Timestamptz(keys[key].next), PerSecond: 100, FullRate: 100, Starts: n})
			}
			return rows, nil
		}})
		r.feed(300, time.Second)
		expectSpaced(t, slices.DeleteFunc(slices.Clone(r.starts), func(s start) bool { return s.messages[0].Row.Key != 1 }))
		deferred := slices.DeleteFunc(slices.Clone(r.Ledger.All()), func(m *ledger.Message) bool { return !m.Outcome.Deferral || !m.Outcome.Refund || m.Outcome.Returned })
		if r.started() != 120 || len(deferred) != 180 {
			t.Errorf("%d started, and %d were put off", r.started(), len(deferred))
		}
	})
}

func TestCallsKeepWithinTheGrant(t *testing.T) {
	looptest.Seeds(t, 10, func(t *testing.T, w *looptest.World) {
		r, failing := newRig(w, 50), false
		r.Chain.Loop.Add(dispatch.AddGlobalConcurrency(r.Chain, dispatch.GlobalConcurrency{
			Total: 6, Lease: lease, Wanted: func() bool { return true }, Lock: looptest.Nothing,
			Grant: func(_ context.Context, _ statement.DB, p gen.GrantSlotsParams) ([]gen.GrantSlotsRow, error) {
				other := gen.GrantSlotsRow{Worker: -1, Granted: 3, Wanted: 50}
				return []gen.GrantSlotsRow{other, {Worker: p.Worker, Granted: min(p.Ask, 3), Wanted: p.Wanted}}, map[bool]error{true: looptest.ErrSilence}[failing]
			},
		}))
		r.feed(100, 2*time.Second)
		failing = true
		if w.Run(lease); r.started() != 100 || r.most != 3 || r.Free(0) != 0 {
			t.Errorf("%d started, %d at once; with its grant gone it has room for %d", r.started(), r.most, r.Free(0))
		}
	})
}
