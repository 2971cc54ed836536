package dispatch

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/store/bucket"
)

// Permits is a worker's part of the limits that it shares, for one queue. Until they expire,
// the buckets never count fewer of its calls than are running, or have been allowed to start.
type Permits struct {
	stage  *limiter
	task   *loop.Task
	holder int64
	issued []*permit
	// entered holds the buckets that may have something of the worker's.
	entered map[bucket.ID]bool
	// duration is about how long a permit is held.
	duration time.Duration

	ended            bool // a call may have, since permits were last collected
	owes             bool // the buckets count calls that are over
	notified         atomic.Bool
	renewAt, expires time.Time
	forgetAt         time.Time
	left             bool
}

// permit is a call's place in the buckets that count handlers.
type permit struct {
	call        *ledger.Call // nil once it is revoked
	buckets     []bucket.ID
	bucketsName string // of all of the call's buckets
	since       time.Time
}

func newPermits(s *limiter) *Permits {
	l := s.chain.Loop
	p := &Permits{
		stage: s, holder: 1 + l.Rand.Int64N(1<<53), entered: map[bucket.ID]bool{},
		task: l.Task(loop.Purpose{Name: "asking the limits", Lane: trip.Urgent, Lasting: true, Vital: true}),
	}
	s.chain.Ledger.OnSettle(func(*ledger.Message) { p.ended = true })
	s.chain.Ledger.OnLeave(func(*ledger.Message, ledger.Fate) { p.ended = true })
	return p
}

// Notified says that a limit has room for a holder. Any goroutine can call it.
func (p *Permits) Notified(holder int64) {
	if holder == p.holder {
		p.notified.Store(true)
		p.stage.chain.Loop.Wake()
	}
}

func (p *Permits) issue(w *limited, buckets map[bucket.ID]*limit.Bucket) *permit {
	issued := &permit{call: w.Call, bucketsName: w.bucketsName, since: p.stage.chain.Loop.Now()}
	for _, id := range w.buckets {
		if buckets[id].Terms.Concurrency > 0 {
			issued.buckets = append(issued.buckets, id)
		}
	}
	p.issued, p.ended = append(p.issued, issued), p.ended || w.Len() == 0
	return issued
}

func (p *Permits) revoke(issued *permit) { issued.call, p.ended = nil, true }

func (p *Permits) count() int { return len(p.issued) }

func (p *Permits) local(t time.Time) time.Time {
	return p.stage.chain.lead.clock.Local(anchor.Stamp(t.UnixMicro()))
}

// collect passes on the permits of calls that have ended, or takes them back.
func (p *Permits) collect() {
	if !p.ended {
		return
	}
	now := p.stage.chain.Loop.Now()
	p.ended = false
	p.issued = slices.DeleteFunc(p.issued, func(issued *permit) bool {
		over := issued.call == nil || issued.call.Len() == 0
		if !over || len(issued.buckets) == 0 {
			return over
		}
		took := now.Sub(issued.since)
		p.duration = max(cmp.Or(p.duration, took)*7/8+took/8, time.Microsecond)
		heir := p.stage.heirs.next(issued.bucketsName, now)
		if heir == nil {
			p.owes = true
			return true
		}
		issued.call, issued.since, heir.permit = heir.Call, now, issued
		p.stage.time(heir)
		return false
	})
}

// Turn asks the limits when there is something to ask or to tell.
func (p *Permits) Turn() {
	s, l := p.stage, p.stage.chain.Loop
	p.collect()
	if !p.expires.IsZero() && l.Due(s.chain.Ledger.GiveUpAt(p.expires)) {
		// The handlers stop before other workers can take their places.
		p.expires = time.Time{}
		if s.chain.giveBack(func(*ledger.Message) bool { return true }); s.chain.Ledger.InterruptAll() > 0 {
			l.Log.Warn("qgen: cannot keep the places in a limit; cancelling the handlers")
		}
	}
	recalls := s.backlog.recalls
	if recalls.Turn(); p.left || !p.task.Ready() {
		return
	}
	renewing := len(p.entered) > 0 && l.Due(p.renewAt) || len(recalls.stored) > 0 && l.Due(recalls.checkAt)
	if p.notified.Swap(false) && len(p.entered) > 0 || s.lanes.due() || p.owes || renewing || len(s.pauses) > 0 {
		p.ask()
	}
}

// Leave gives up the worker's places at once, and reports whether that has been tried. Otherwise they expire.
func (p *Permits) Leave() (tried bool) {
	if tried, p.left = p.left || len(p.entered)+len(p.stage.pauses) == 0, true; !tried {
		p.collect()
		p.ask()
	}
	return tried
}

func (p *Permits) ask() {
	s, c := p.stage, p.stage.chain
	asking, calls, lanes := s.lanes.ask(s.heirs.wanted(p.issued, p.duration, c.Loop.Now()))
	round := &limit.Round{
		Holder: p.holder, Queue: s.Queue, Lease: s.Lease, Lead: time.Duration(c.lead.latency) * 3 / 2, Lanes: lanes,
		Held: map[bucket.ID]int{}, Pauses: maps.Clone(s.pauses), Refunds: s.refunds.take(),
		Ahead: max(1, c.atOnce()/2) - len(s.timed),
	}
	for _, issued := range p.issued {
		for _, id := range issued.buckets {
			round.Held[id]++
		}
	}
	// Until the reply comes, any of these may count the worker's calls.
	for _, lane := range lanes {
		for _, id := range lane.Buckets {
			p.entered[id] = true
		}
	}
	for id := range round.Pauses {
		p.entered[id] = true
	}
	for id := range round.Refunds {
		p.entered[id] = true
	}
	putOff := s.backlog.recalls.stored
	for i := range putOff {
		p.entered[putOff[i].bucket] = true
	}
	exchange := &exchange{Limits: &s.Limits, round: round, ids: slices.SortedFunc(maps.Keys(p.entered), compareBuckets)}
	if now := c.Loop.Now(); now.After(p.forgetAt) {
		p.forgetAt, exchange.forgets = now.Add(forgetEvery), true
		s.lanes.forget()
		s.refunds.forget()
	}
	p.owes = false
	p.task.Do(func(ctx context.Context, kind *trip.Kind) (trip.Report, error) {
		return c.Loop.Host.Converse(ctx, kind, exchange.read(), exchange.decide)
	}, func(report trip.Report, err error) {
		if err != nil {
			p.owes = true
			return
		}
		// The clock is read after the wait for the lock, and the second round trip is no quicker than the reply to the first.
		second := report.Received.Sub(report.Answered)
		c.lead.latency.Observe(second)
		c.lead.clock.Observe(anchor.Stamp(exchange.clock.UnixMicro()), report.Answered.Add(-min(second, report.Answered.Sub(report.Sent))), report.Answered)
		p.stored(exchange, report.Sent)
		s.backlog.recalls.checked(len(putOff), exchange.buckets)
		for i, v := range exchange.verdicts {
			s.judged(asking[i], calls[i], v, exchange.buckets)
		}
		s.lanes.tidy()
	})
}

// stored takes in what a round has left in the buckets.
func (p *Permits) stored(e *exchange, sent time.Time) {
	s := p.stage
	maps.DeleteFunc(s.pauses, func(id bucket.ID, pause time.Duration) bool { return e.round.Pauses[id] >= pause })
	clear(p.entered)
	p.expires, p.renewAt = time.Time{}, sent.Add(min(s.Lease/4, time.Second))
	for _, id := range e.ids {
		b := e.buckets[id]
		if b.Held() > 0 {
			p.expires = sent.Add(s.Lease)
		}
		if b.Entered() {
			p.entered[id] = true
		}
		if b.Terms.Gone && e.forgets {
			s.chain.Loop.Log.Error("qgen: the database lacks a limit, so its messages wait; run `qgen migrate`, or deploy newer code", "limit", id.Name)
		}
	}
}
