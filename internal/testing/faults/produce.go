//go:build linux

package main

import (
	"context"
	"errors"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/faults/history"
	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
	"github.com/qgen-go/qgen/internal/testing/fixture/faults/gen"
)

// A producer makes one call in each tick, and gives it up after callTimeout.
const (
	tick        = 250 * time.Millisecond
	callTimeout = 1500 * time.Millisecond
)

// stream is what one producer enqueues. Each stays well below its queue's limits, so that backlogs clear.
type stream struct {
	queue   history.Queue
	perTick int
	keys    int32
	ms      int32 // the longest usual handler
	slow    int   // one in so many takes longer than a lease
	late    bool  // its transactions stay open for a while, and some roll back
}

var streams = []stream{
	{queue: history.Plain, perTick: 125, ms: 20, slow: 100},
	{queue: history.Plain, perTick: 60, ms: 20, late: true},
	{queue: history.Bulk, perTick: 280, ms: 20},
	{queue: history.Mail, perTick: 15, ms: 200, slow: 50},
	{queue: history.Ledger, perTick: 4, ms: 30, slow: 200},
	{queue: history.Serial, perTick: 15, keys: 40, ms: 20, slow: 200},
	{queue: history.Shared, perTick: 4, keys: 6, ms: 50},
	{queue: history.Quota, perTick: 6, keys: 2, ms: 20},
	{queue: history.Single, perTick: 4, ms: 20, slow: 200},
	{queue: history.Member, perTick: 6, ms: 50, slow: 300},
	{queue: history.Tenant, perTick: 2, keys: 5, ms: 50},
	{queue: history.Tenant, perTick: 4, keys: 5, ms: 50, late: true},
	{queue: history.Turn, perTick: 3, keys: 8, ms: 50, slow: 300},
	{queue: history.Wire, perTick: 4, ms: 50, slow: 200},
	{queue: history.Account, perTick: 2, keys: 12, ms: 20, slow: 300},
}

// producers use the generated client, through the same faults as the workers.
type producers struct {
	pool         *pgxpool.Pool
	client       *gen.Client
	every        time.Duration // between the calls of a stream
	history      history.Writer
	last         [history.Queues]atomic.Int64 // number given out
	acknowledged atomic.Int64
}

// draft is a message and how long its handler is to take.
type draft struct {
	history.Event
	ms int32
}

// pad is set if the database is to refuse the message's outcome. It is short, so that the tables' size shows only the runtime's use of them.
func (d draft) pad() *string {
	if !verdict.Refused(verdict.Name{Queue: d.Queue, N: d.N}) {
		return nil
	}
	return new("refuse")
}

func (p *producers) produce(ctx context.Context, s stream, random *rand.Rand) {
	ticks := time.NewTicker(p.every)
	defer ticks.Stop()
	for ; ctx.Err() == nil; <-ticks.C {
		drafts := make([]draft, s.perTick)
		var group int32
		if s.queue == history.Member {
			group = int32(p.last[history.Fired].Add(1))
		}
		for i := range drafts {
			d := draft{history.Event{Queue: s.queue, N: p.last[s.queue].Add(1), Key: group}, random.Int32N(s.ms)}
			if s.keys > 0 {
				d.Key = random.Int32N(s.keys)
			}
			if s.slow > 0 && random.IntN(s.slow) == 0 {
				d.ms = 3500
			}
			drafts[i] = d
		}
		events := params(drafts, func(d draft) history.Event { return d.Event })
		if group != 0 {
			events = append(events, history.Event{Queue: history.Fired, N: int64(group)})
		}
		p.history.Record(history.Tried, events...)
		var receipts []framework.Receipt
		err := attempt(ctx, func(ctx context.Context) (err error) {
			receipts, err = p.call(ctx, s, drafts, random)
			return err
		})
		for i, receipt := range receipts {
			if err == nil {
				events[i].ID = receipt.ID
			}
		}
		if errors.Is(err, context.DeadlineExceeded) {
			p.pool.Reset() // its other connections may be as silent, and the queues are to stay supplied
		}
		if errors.Is(err, errChangedMind) {
			p.history.Record(history.RolledBack, events...)
		} else if err == nil {
			p.history.Record(history.Acknowledged, events...)
			p.acknowledged.Add(int64(len(events)))
		}
	}
}

// attempt makes one call, which the end of the run does not cut short.
func attempt(ctx context.Context, call func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	return call(ctx)
}

var errChangedMind = errors.New("the producer rolls back")

func (p *producers) call(ctx context.Context, s stream, drafts []draft, random *rand.Rand) (receipts []framework.Receipt, err error) {
	switch {
	case s.queue == history.Single || s.queue == history.Wire: // a second producer races with the same keys
		twin := make(chan struct{})
		defer func() { <-twin }()
		go func() {
			defer close(twin)
			receipts, _ := enqueue(ctx, p.client, drafts)
			for i, receipt := range receipts {
				p.history.Record(history.Acknowledged, history.Event{Queue: s.queue, N: drafts[i].N, ID: receipt.ID})
			}
		}()
		return enqueue(ctx, p.client, drafts)
	case !s.late && s.queue != history.Member:
		return enqueue(ctx, p.client, drafts)
	}
	err = pgx.BeginFunc(ctx, p.pool, func(tx pgx.Tx) error {
		if receipts, err = enqueue(ctx, p.client.WithTx(tx), drafts); err != nil || !s.late {
			return err
		}
		if time.Sleep(time.Duration(random.Int64N(int64(callTimeout / 2)))); random.IntN(10) == 0 {
			return errChangedMind
		}
		return nil
	})
	return receipts, err
}

func params[P any](drafts []draft, convert func(draft) P) []P {
	out := make([]P, len(drafts))
	for i, d := range drafts {
		out[i] = convert(d)
	}
	return out
}

func enqueue(ctx context.Context, c *gen.Client, ds []draft) ([]framework.Receipt, error) {
	switch ds[0].Queue {
	case history.Plain:
		return c.Plain.EnqueueMany(ctx, params(ds, func(d draft) gen.PlainParams { return gen.PlainParams{N: d.N, Ms: d.ms} }))
	case history.Bulk:
		return c.Bulk.EnqueueMany(ctx, params(ds, func(d draft) gen.BulkParams { return gen.BulkParams{N: d.N, Ms: d.ms} }), framework.Priority(1+int(ds[0].ms%2)))
	case history.Mail:
		return c.Mail.EnqueueMany(ctx, params(ds, func(d draft) gen.MailParams { return gen.MailParams{N: d.N, Ms: d.ms, Pad: d.pad()} }))
	case history.Ledger:
		return c.Ledger.EnqueueMany(ctx, params(ds, func(d draft) gen.LedgerParams { return gen.LedgerParams{N: d.N, Ms: d.ms, Pad: d.pad()} }))
	case history.Serial:
		return c.Serial.EnqueueMany(ctx, params(ds, func(d draft) gen.SerialParams { return gen.SerialParams{K: d.Key, N: d.N, Ms: d.ms} }))
	case history.Shared:
		return c.Shared.EnqueueMany(ctx, params(ds, func(d draft) gen.SharedParams { return gen.SharedParams{K: d.Key, N: d.N, Ms: d.ms} }))
	case history.Quota:
		return c.Quota.EnqueueMany(ctx, params(ds, func(d draft) gen.QuotaParams { return gen.QuotaParams{K: d.Key, N: d.N, Ms: d.ms, Pad: d.pad()} }))
	case history.Tenant:
		return c.Tenant.EnqueueMany(ctx, params(ds, func(d draft) gen.TenantParams { return gen.TenantParams{K: d.Key, N: d.N, Ms: d.ms} }))
	case history.Turn:
		return c.Turn.EnqueueMany(ctx, params(ds, func(d draft) gen.TurnParams { return gen.TurnParams{K: d.Key, N: d.N, Ms: d.ms} }))
	case history.Wire:
		return c.Wire.EnqueueMany(ctx, params(ds, func(d draft) gen.WireParams { return gen.WireParams{N: d.N, Ms: d.ms} }))
	case history.Account:
		// One at a time. Citus can acknowledge a commit on several nodes that one of them has yet to show.
		receipts := make([]framework.Receipt, len(ds))
		for i, d := range ds {
			var err error
			if receipts[i], err = c.Account.Enqueue(ctx, gen.AccountParams{K: d.Key, N: d.N, Ms: d.ms}); err != nil {
				return nil, err
			}
		}
		return receipts, nil
	case history.Single:
		return c.Single.EnqueueMany(ctx, params(ds, func(d draft) gen.SingleParams { return gen.SingleParams{N: d.N, Ms: d.ms} }))
	}
	group, err := c.Member.OpenGroup(ctx)
	if err != nil {
		return nil, err
	}
	receipts, err := c.Member.EnqueueMany(ctx, params(ds, func(d draft) gen.MemberParams { return gen.MemberParams{K: d.Key, N: d.N, Ms: d.ms} }), framework.InGroup(group))
	if err != nil {
		return nil, err
	}
	return receipts, c.Member.SealGroup(ctx, group, c.Fired.Completion(gen.FiredParams{N: int64(ds[0].Key)}))
}
