package engine

import (
	"cmp"

	"github.com/qgen-go/qgen/framework/internal/engine/control"
	"github.com/qgen-go/qgen/framework/internal/engine/dispatch"
	"github.com/qgen-go/qgen/framework/internal/engine/lease"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/engine/record"
	"github.com/qgen-go/qgen/framework/internal/engine/share"
)

// slots is how many calls this worker could have at a concurrency, were it alone.
func (b *builder) slots(concurrency int) int {
	o := &b.queue.Options
	concurrency = min(concurrency, cmp.Or(b.Concurrency, concurrency))
	if o.Delivery != Transactional {
		return concurrency
	}
	// More than there are connections only wait. A few do, so that receives
	// carry several, unless waiting would spoil a claim or a limit.
	if b.punctual() || o.GlobalConcurrency > 0 {
		return min(concurrency, b.HandlerConns)
	}
	return min(concurrency, 3*b.HandlerConns)
}

// holds is how many messages the slots take at a concurrency, and how many outcomes may be unstored.
func (b *builder) holds(concurrency int) (messages, backlog int) {
	o := &b.queue.Options
	size := max(o.Batch, 1)
	return min(b.slots(concurrency), cmp.Or(o.GlobalConcurrency, concurrency)) * size, concurrency*size + 2*record.MaxBatch
}

// concurrency makes the part that resizes the others when an operator changes the queue's.
func (b *builder) concurrency(chain *dispatch.Chain) *control.Concurrency {
	c := control.NewConcurrency(control.ConcurrencySettings{
		Loop: b.loop, Version: b.Store.Version, Poll: b.PollInterval, Usual: b.queue.Options.Concurrency,
		Full: func() bool { return b.ledger.Slots() >= chain.Slots },
		Changed: func(handlers int) {
			chain.Resize(b.slots(handlers))
			b.fetcher.Resize(b.holds(handlers))
		},
	})
	b.permit.Pause.Reading = c.Reading
	return c
}

// leaseAhead is for a queue in which nothing but a slot decides which message starts when.
func (b *builder) leaseAhead(chain *dispatch.Chain, concurrency *control.Concurrency) {
	o := &b.queue.Options
	if b.punctual() || o.Delivery == Transactional || o.GlobalConcurrency+o.Batch+o.PerKey > 0 || o.Priorities > 1 || b.Cap != nil {
		return
	}
	b.ahead = dispatch.AddAhead(chain, func() {
		messages, backlog := b.holds(concurrency.Handlers())
		b.fetcher.Resize(messages+b.ahead.Allowed(), backlog)
	})
}

// share keeps the queue to its portion of the worker's cap, if there is one.
func (b *builder) share(chain *dispatch.Chain, suspects *lease.Suspects) loop.Part {
	if b.Cap == nil {
		return loop.Parts{}
	}
	b.portion = share.NewPortion(b.Cap, share.Settings{
		Loop: b.loop, Ledger: b.ledger, Batch: max(b.queue.Options.Batch, 1), Demand: b.fetcher.Demand, Suspect: suspects.Waiting,
		Leasing: func() bool { return b.permit.Open() && b.permit.Schema.Fits() },
	})
	chain.Share, b.fetcher.Share = b.portion.Slots, b.portion.Free
	return b.portion
}
