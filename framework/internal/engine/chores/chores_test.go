package chores_test

import (
	"context"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/chores"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/pace"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// end has a message of a key and a group leave the ledger as done.
func end(w *looptest.World, held *ledger.Ledger, key, group int64, fate ledger.Fate) {
	m := w.Leased(held, w.Int64(), time.Second)
	m.Row.Key, m.Row.Group = key, group
	held.Settle(m, outcome.Outcome{State: outcome.Done})
	held.Finish(m, fate)
}

func TestPruningKeepsOnUntilItIsThroughAndThenRests(t *testing.T) {
	looptest.Seeds(t, 5, func(t *testing.T, w *looptest.World) {
		l, _, _ := w.Loop()
		left, trips, last := w.Int64N(100_000), int64(0), statement.Timestamptz(anchor.Dawn)
		want := left/5000 + 1
		l.Add(chores.NewRetain(l.Routes(nil)[0], func(_ context.Context, _ statement.DB, a statement.Prune) (statement.Pruned, error) {
			if statement.Stamp(a.From) != statement.Stamp(last) {
				t.Error("a prune did not start where the last one ended")
			}
			n := min(left, int64(a.Limit))
			left, trips, last = left-n, trips+1, statement.Timestamptz(w.Clock())
			return statement.Pruned{Count: n, Last: last}, nil
		}, time.Hour, time.Second))
		if w.Run(20 * time.Second); left > 0 || trips != want {
			t.Errorf("%d are left after %d trips", left, trips)
		}
	})
}

func TestFollowUpsAreAnnouncedSoonAndSeldom(t *testing.T) {
	looptest.Seeds(t, 5, func(t *testing.T, w *looptest.World) {
		l, _, _ := w.Loop()
		held, sent := ledger.New(1, time.Second), []time.Time(nil)
		l.Add(chores.NewOnFinish(l, held, func(context.Context, statement.DB) error {
			sent = append(sent, w.Now())
			return nil
		}))
		began := w.Now()
		for range 500 {
			w.Run(w.Within(4 * time.Millisecond))
			end(w, held, 0, 0, ledger.Stored)
		}
		last := w.Now()
		if w.Run(time.Second); len(sent) > 2+int(last.Sub(began)/pace.NotifyGap) || !sent[len(sent)-1].After(last) {
			t.Errorf("it sent %d notifications in %s", len(sent), last.Sub(began))
		}
	})
}

func TestEachSpentGroupIsCompletedAlthoughOneCannotBe(t *testing.T) {
	looptest.Seeds(t, 5, func(t *testing.T, w *looptest.World) {
		const broken, busy, n = 1, 2, chores.GroupPage + 50
		l, p, _ := w.Loop()
		p.Waits = map[trip.Lane]time.Duration{trip.Ordinary: 500 * time.Millisecond} // which not every group can wait for
		held, sealed := ledger.New(1, time.Second), map[int64]bool{}
		for group := range int64(n) {
			sealed[group+1] = true
		}
		l.Add(chores.NewGroups(l, held, chores.GroupStore{
			SealedAmong: func(_ context.Context, _ statement.DB, ids []int64) ([]int64, error) { return ids, nil },
			SealedAfter: func(_ context.Context, _ statement.DB, after int64) ([]int64, error) {
				ids := slices.DeleteFunc(slices.Sorted(maps.Keys(sealed)), func(id int64) bool { return id <= after })
				return ids[:min(len(ids), chores.GroupPage)], nil
			},
			Spent: func(_ context.Context, _ statement.DB, ids []int64) ([]int64, error) {
				return slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return id == busy }), nil
			},
			Complete: func(group int64) trip.Step {
				return func(context.Context, statement.DB) error {
					if group == broken {
						return chores.ErrNotRestorable
					}
					delete(sealed, group)
					return nil
				}
			},
		}))
		if w.Run(4 * time.Second); len(sealed) != 2 {
			t.Fatalf("%d groups are left", len(sealed))
		}
		sealed[n+1], p.Waits = true, nil
		end(w, held, 0, n+1, ledger.Stored)
		if w.Run(60 * time.Millisecond); sealed[n+1] {
			t.Error("a group waits for the next page after its last member")
		}
	})
}

func TestEveryFreedKeyIsPromotedAlthoughOneIsRefused(t *testing.T) {
	looptest.Seeds(t, 10, func(t *testing.T, w *looptest.World) {
		l, _, _ := w.Loop()
		held, refused, promoted := ledger.New(1, time.Second), w.Int64N(100), map[int64]bool{}
		keys := chores.NewKeys(l.Routes(nil)[0], held, chores.KeyStore{
			Gate: []trip.Step{looptest.Nothing},
			Promote: func(_ context.Context, _ statement.DB, a statement.Promote) (int64, error) {
				if slices.Contains(a.Keys, refused) {
					return 0, looptest.Refusal()
				}
				for _, key := range a.Keys {
					promoted[key] = true
				}
				return 1, nil
			},
			Parked: func(context.Context, statement.DB, statement.Page) ([]int64, error) { return []int64{100}, nil },
		}, 1, func() {}, time.Second)
		l.Add(keys)
		for key := range int64(100) {
			end(w, held, key, 0, ledger.StoredApart)
		}
		ride := keys.After(nil, true)
		ride.Arrived(looptest.RunSteps(t.Context(), ride.Steps))
		if w.Run(500 * time.Millisecond); len(promoted) != 100 || !promoted[100] || len(keys.After(nil, true).Steps) != 1 {
			t.Errorf("%d keys were promoted, or the next lease has more than its gate", len(promoted))
		}
	})
}
