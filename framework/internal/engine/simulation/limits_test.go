package simulation

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/framework/internal/engine/dispatch"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/bucket"
)

// A queue with limited_by has two limits. One has a key, a cost and both terms.
const (
	sharedLimits    = "all each"
	allConcurrency  = 5
	eachConcurrency = 3
	eachPerSecond   = 30
	limitsGate      = -1 // among the gates of shards
	dearest         = 3
)

func (m *message) model() int64 { return 1 + m.id%2 }
func (m *message) cost() int64  { return 1 + m.id%dearest }

// buckets is the model of qgen.buckets. Unlike the other control tables, it is written only by a commit.
func (c *controlTables) buckets(notify func(func(*engine.Engine))) dispatch.BucketStore {
	return dispatch.BucketStore{
		Forget: looptest.Nothing,
		Lock: func(ctx context.Context, _ statement.DB) error {
			if c.planted == noLimitLock {
				return nil
			}
			tx := transactionOf(ctx)
			_, err := c.gate(tx, limitsGate)
			c.world.After(time.Second, func() { tx.end(false) }) // the server ends one that pauses
			return err
		},
		Read: model(func(_ *transaction, p gen.ReadBucketsParams) (rows []gen.ReadBucketsRow, _ error) {
			for i, name := range p.Names {
				row := gen.ReadBucketsRow{
					Name: name, Key: p.Keys[i], Clock: statement.Timestamptz(c.world.Clock()), Declared: true, Concurrency: allConcurrency,
					State: cmp.Or(c.states[bucket.ID{Name: name, Key: p.Keys[i]}], "{}"),
				}
				if name == "each" {
					row.Concurrency, row.RateCount, row.RateSeconds = eachConcurrency, eachPerSecond, 1
				}
				rows = append(rows, row)
			}
			return rows, nil
		}),
		Write: func(p gen.WriteBucketsParams) trip.Step {
			return onCommit(func() {
				for i, name := range p.Names {
					c.states[bucket.ID{Name: name, Key: p.Keys[i]}] = p.States[i]
				}
			})
		},
		Notify: func(holder int64) trip.Step {
			return onCommit(func() { notify(func(e *engine.Engine) { e.Room(holder) }) })
		},
	}
}

func onCommit(do func()) trip.Step {
	return func(ctx context.Context, _ statement.DB) error {
		tx := transactionOf(ctx)
		tx.onCommit = append(tx.onCommit, do)
		return nil
	}
}

func (c *controlTables) keyChanges(_ *transaction, after int64) ([]gen.KeyChangesRow, error) {
	return slices.Clone(c.keys[after:]), nil
}

// pauseKey stops one key for a time, and gives it another weight.
func (s *simulation) pauseKey(lasts time.Duration) {
	key, weight := 1+s.world.Int64N(6), 1+s.world.Int32N(5)
	set := func(paused bool) {
		c := s.control
		c.keys = append(c.keys, gen.KeyChangesRow{Key: key, Revision: int64(len(c.keys) + 1), Weight: weight, Paused: paused})
		s.notify((*engine.Engine).KeyChanged)
	}
	set(true)
	s.world.After(lasts, func() { set(false) })
}

func (j *judge) checkShared(r *run) {
	all, each, cost := map[*ledger.Call]bool{}, map[*ledger.Call]bool{}, int64(0)
	for _, other := range j.runs {
		if other.counts() {
			if all[other.call] = true; other.model() == r.model() {
				each[other.call] = true
			}
		}
		if r.began.Sub(other.began) < time.Second && !other.frozen() && other.model() == r.model() {
			cost += other.cost()
		}
	}
	if len(all) > allConcurrency || len(each) > eachConcurrency {
		j.breach(limitsHold, "message %d is one of %d calls, %d of them of its limit's key", r.id, len(all), len(each))
	}
	if cost > eachPerSecond*11/10+int64(dearest*max(j.Batch, 1)) {
		j.breach(limitsHold, "message %d brings the cost of a second to %d", r.id, cost)
	}
}

// Recall is never called, as the terms of the model's limits stay the same.
func (s statements) Recall(context.Context, statement.DB, []int64) ([]int64, error) {
	panic("messages were called back, and no terms have changed")
}
