package simulation

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/framework/internal/engine/chores"
	"github.com/qgen-go/qgen/framework/internal/engine/dispatch"
	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/bucket"
)

// controlTables is the model of the rows that a queue's workers share. A write to them is
// never rolled back, which to a worker is as if a reply had been lost.
type controlTables struct {
	*scenario
	world       *looptest.World
	paused      bool
	concurrency int32
	next        map[int64]anchor.Stamp // start time, by key; the queue's own is at zero
	grants      map[int64]grant        // by worker
	sealed      map[int64]bool
	fired       func(group int64)
	keys        []gen.KeyChangesRow // by revision, from 1
	states      map[bucket.ID]string
}

type grant struct {
	gen.GrantSlotsRow
	expires anchor.Stamp
}

func (c *controlTables) store(notify func(func(*engine.Engine))) engine.Store {
	return engine.Store{
		Version: func(rows *[]gen.QueueVersionRow) trip.Step {
			return func(context.Context, statement.DB) error {
				*rows = []gen.QueueVersionRow{{Paused: c.paused, Concurrency: c.concurrency}}
				return nil
			}
		},
		OpenClaim: looptest.Nothing, LimitLockWait: looptest.Nothing,
		Gate: func(s engine.Shard) []trip.Step {
			return []trip.Step{trip.Call(model(c.gate), int(s.Value), new(bool))}
		},
		OddGate: c.oddGate(),
		Table: func(s engine.Shard) engine.Table {
			return statements{c.scenario, int(s.Value)}
		},
		Lines:      func(s engine.Shard) fetch.Lines { return lines{statements{c.scenario, int(s.Value)}} },
		KeyChanges: model(c.keyChanges), Buckets: c.buckets(notify),
		Unreadable:      func(engine.Shard) fetch.UnreadableStore { return fetch.UnreadableStore{} },
		EndTransactions: func(statement.Fence) trip.Step { return looptest.Nothing },
		Rate:            dispatch.Rate{Ensure: looptest.Nothing, Reserve: model(c.reserve)},
		KeyRate:         dispatch.KeyRate{Lock: looptest.Nothing, Forget: looptest.Nothing, Reserve: model(c.reserveKeys)},
		Grants:          dispatch.GlobalConcurrency{Lock: looptest.Nothing, Grant: model(c.grant), Leave: c.leave},
		Groups: chores.GroupStore{
			SealedAmong: model(func(_ *transaction, ids []int64) ([]int64, error) {
				return slices.DeleteFunc(slices.Clone(ids), func(id int64) bool { return !c.sealed[id] }), nil
			}),
			SealedAfter: model(func(*transaction, int64) ([]int64, error) { return slices.Sorted(maps.Keys(c.sealed)), nil }),
			Complete:    c.complete,
		},
	}
}

func (c *controlTables) oddGate() []trip.Step {
	if c.shards > 1 {
		return nil
	}
	return []trip.Step{trip.Call(model(c.gate), 1, new(bool))}
}

func (c *controlTables) gate(tx *transaction, shard int) (bool, error) {
	for gates := tx.table.gates; gates[shard] != tx && c.planted != noGate; {
		if gates[shard] == nil {
			gates[shard] = tx
		} else if tx.sleep(time.Millisecond); tx.over {
			return false, looptest.ErrSilence
		}
	}
	return true, nil
}

// take reserves up to so many start times that lie within reach.
func (c *controlTables) take(key int64, lead, reach time.Duration, wanted int, perSecond float64) (first anchor.Stamp, starts int) {
	soonest := c.world.Clock().Add(lead)
	if first = max(c.next[key], soonest); c.planted == noSharedRate {
		first = soonest
	}
	if first.Sub(soonest) <= reach {
		starts = min(wanted, 1+int(perSecond*limit.Stretch.Seconds()))
	}
	c.next[key] = first.Add(limit.After(starts, perSecond))
	return first, starts
}

func (c *controlTables) reserve(_ *transaction, p gen.ReserveParams) ([]gen.ReserveRow, error) {
	first, starts := c.take(0, p.Lead, p.Horizon-p.Lead, int(p.Wanted), p.Declared)
	return []gen.ReserveRow{{FirstAt: statement.Timestamptz(first), PerSecond: p.Declared, Starts: int32(starts)}}, nil
}

func (c *controlTables) reserveKeys(_ *transaction, p gen.ReserveKeysParams) (rows []gen.ReserveKeysRow, _ error) {
	for i, key := range p.Keys {
		first, starts := c.take(key, p.Lead, p.Reach/2, int(p.Wanted[i]), p.Declared)
		rows = append(rows, gen.ReserveKeysRow{
			Key: key, FirstAt: statement.Timestamptz(first), LaterAt: statement.Timestamptz(c.next[key]), PerSecond: p.Declared, FullRate: p.Declared, Starts: int32(starts),
		})
	}
	return rows, nil
}

func (c *controlTables) grant(_ *transaction, p gen.GrantSlotsParams) (rows []gen.GrantSlotsRow, _ error) {
	maps.DeleteFunc(c.grants, func(worker int64, g grant) bool { return worker == p.Worker || g.expires <= c.world.Clock() })
	free := p.Total
	for _, worker := range slices.Sorted(maps.Keys(c.grants)) {
		if c.planted != noSharedSlots {
			free, rows = free-c.grants[worker].Granted, append(rows, c.grants[worker].GrantSlotsRow)
		}
	}
	own := gen.GrantSlotsRow{Worker: p.Worker, Granted: max(0, min(p.Ask, free)), Wanted: p.Wanted}
	c.grants[p.Worker] = grant{own, c.world.Clock().Add(p.Lifetime)}
	return append(rows, own), nil
}

func (c *controlTables) leave(worker int64) trip.Step {
	return func(context.Context, statement.DB) error {
		delete(c.grants, worker)
		return nil
	}
}

func (c *controlTables) complete(group int64) trip.Step {
	return func(ctx context.Context, _ statement.DB) error {
		tx := transactionOf(ctx)
		tx.onCommit = append(tx.onCommit, func() {
			if c.sealed[group] {
				delete(c.sealed, group)
				c.fired(group)
			}
		})
		return nil
	}
}
