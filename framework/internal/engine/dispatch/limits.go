package dispatch

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/internal/store/bucket"
)

// tardiness is how long after its time a call may still start, where the rates allow no more.
const tardiness = 25 * time.Millisecond

// Limits is the option limited_by. A call can wait only once without bunching its starts, so the queue's own rates are kept here too.
type Limits struct {
	Queue string
	// Shared names the limits, in the order of a message's uses.
	Shared []string
	// Rate and KeyRate are the queue's own, in starts a second, or zero.
	Rate, KeyRate float64
	Lease         time.Duration
	// Expires is set if the queue has expire_after.
	Expires bool
	// Weight is nil unless the queue is fair.
	Weight func(key int64) int
	Store  BucketStore
	Shards []RecallShard
}

// AddLimits has each call wait until all of its limits have room. The permits have to take turns of their own, also while the chain is closed.
func AddLimits(c *Chain, settings Limits) *Permits {
	s := &limiter{Limits: settings, chain: c, lanes: newLanes(c, settings.Weight), refunds: newRefunds(), pauses: map[bucket.ID]time.Duration{}}
	s.permits, s.backlog = newPermits(s), backlog{s, newRecalls(c, settings.Shards)}
	s.next = c.prepend(s)
	c.put, c.pacer = s.put, s.lanes
	c.Ledger.OnSettle(func(m *ledger.Message) {
		if m.Outcome.Brake {
			s.brake(m)
		}
	})
	return s.permits
}

// limiter is the stage. Its lanes hold the calls that wait for a verdict, and it holds those that wait for their time.
type limiter struct {
	Limits
	chain   *Chain
	next    func(*ledger.Call)
	lanes   *lanes
	permits *Permits
	backlog backlog
	heirs   heirs
	refunds *refunds
	timed   limitedCalls                // in order
	pauses  map[bucket.ID]time.Duration // that handlers asked for, and are yet to be stored
}

// uses yields the buckets of a message, and its cost in each.
func (s *limiter) uses(m *ledger.Message, yield func(bucket.ID, int64)) {
	for i, name := range s.Shared {
		yield(bucket.ID{Name: name, Key: m.Row.Uses[2*i]}, m.Row.Uses[2*i+1])
	}
	if s.Rate > 0 {
		yield(bucket.ID{Name: bucket.OfRate(s.Queue)}, 1)
	}
	if s.KeyRate > 0 {
		yield(bucket.ID{Name: bucket.OfKeyRate(s.Queue), Key: m.Row.Key}, 1)
	}
}

// put has a call wait for a verdict.
func (s *limiter) put(call *ledger.Call) {
	s.refuse(call, func(id bucket.ID, cost int64) string {
		if cost >= 0 {
			return ""
		}
		return fmt.Sprintf("its cost in the limit %s is %d; a cost cannot be negative", id.Name, cost)
	})
	if call.Len() == 0 {
		return
	}
	needs := map[bucket.ID]limit.Need{}
	for _, m := range call.Messages() {
		s.uses(m, func(id bucket.ID, cost int64) {
			sum := needs[id]
			needs[id] = limit.Need{Cost: sum.Cost + min(cost, math.MaxInt32), Dearest: max(sum.Dearest, cost)}
		})
	}
	w := &limited{Call: call, buckets: slices.SortedFunc(maps.Keys(needs), compareBuckets)}
	w.bucketsName = fmt.Sprint(w.buckets)
	for _, id := range w.buckets {
		w.needs = append(w.needs, needs[id])
	}
	s.lanes.add(w)
}

func compareBuckets(a, b bucket.ID) int {
	return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Key, b.Key))
}

// refuse makes dead the messages of a call for which why gives a reason.
func (s *limiter) refuse(call *ledger.Call, why func(bucket.ID, int64) string) {
	for _, m := range call.Messages() {
		reason := ""
		s.uses(m, func(id bucket.ID, cost int64) { reason = cmp.Or(reason, why(id, cost)) })
		if reason != "" {
			m.Log(s.chain.Loop.Lasting, s.chain.Loop.Log, outcome.Retire(reason))
			s.chain.Ledger.Settle(m, outcome.Retire(reason))
		}
	}
}

// judged takes in the verdict on some calls of a lane, which was reached under the terms in buckets.
func (s *limiter) judged(l *lane, asked []*limited, v limit.Verdict, buckets map[bucket.ID]*limit.Bucket) {
	for i, start := range v.Starts {
		w := asked[i]
		w.noteCharges(buckets)
		if w.judged = true; i >= len(v.Starts)-v.Heirs {
			if w.start = s.chain.Loop.Now(); !start.IsZero() {
				w.start = s.permits.local(start)
			}
			w.latest, s.heirs.limitedCalls = w.start.Add(heirLife), append(s.heirs.limitedCalls, w)
			continue
		}
		if w.permit = s.permits.issue(w, buckets); !start.IsZero() {
			late := time.Duration(math.MaxInt64)
			for n, id := range w.buckets {
				if perSecond := buckets[id].Terms.PerSecond; perSecond > 0 {
					late = min(late, limit.Lateness(perSecond/float64(max(w.needs[n].Cost, 1))))
				}
			}
			w.start = s.permits.local(start)
			w.latest = w.start.Add(min(max(late, tardiness), time.Minute))
		}
		s.time(w)
	}
	var mended []*ledger.Call
	for _, w := range asked[len(v.Starts):] {
		if limit.Affordable(w.buckets, w.needs, buckets) {
			continue
		}
		s.refuse(w.Call, func(id bucket.ID, cost int64) string {
			if terms := buckets[id].Terms; !terms.Affords(cost) {
				return fmt.Sprintf("it costs %d, and the limit %s gives only %d in a whole period; raise the limit's rate and retry it, or split it", cost, id.Name, terms.Most)
			}
			return ""
		})
		if w.Len() > 0 {
			mended, w.Call = append(mended, w.Call), new(ledger.Call)
		}
	}
	s.lanes.judged(l, v, buckets[v.Refusal.By], s.permits.local)
	for _, call := range mended {
		s.put(call)
	}
}

// time has a call with a permit wait for its start time.
func (s *limiter) time(w *limited) {
	at := len(s.timed)
	for at > 0 && s.timed[at-1].start.After(w.start) {
		at--
	}
	s.timed = slices.Insert(s.timed, at, w)
}

// Turn passes on the calls whose time has come, and has the others that are late ask again.
func (s *limiter) Turn() {
	l := s.chain.Loop
	s.permits.collect()
	s.heirs.drop(func(w *limited) bool { return l.Due(w.latest) }, s.recall)
	for len(s.timed) > 0 && l.Due(s.timed[0].start) {
		w := s.timed[0]
		s.timed[0], s.timed = nil, s.timed[1:]
		switch {
		case w.Len() == 0:
		case !w.latest.IsZero() && l.Now().After(w.latest), s.braked(w):
			s.recall(w)
		default:
			if !w.latest.IsZero() {
				w.StartBy = w.latest.Add(time.Millisecond + 2*s.chain.lead.claim())
			}
			s.next(w.Call)
		}
	}
	s.backlog.trim()
}

func (s *limiter) braked(w *limited) bool {
	return len(s.pauses) > 0 && slices.ContainsFunc(w.buckets, func(id bucket.ID) bool { return s.pauses[id] > 0 })
}

// recall takes a call's verdict back.
func (s *limiter) recall(w *limited) {
	if w.permit != nil && w.permit.call == w.Call { // or it has passed to an heir
		s.permits.revoke(w.permit)
	}
	s.refunds.add(w.charges)
	s.put(w.Call)
}

// brake stops this worker's starts in a message's buckets at once, and has the others' stopped.
func (s *limiter) brake(m *ledger.Message) {
	s.uses(m, func(id bucket.ID, _ int64) { s.pauses[id] = max(s.pauses[id], m.Outcome.Delay) })
	s.heirs.drop(s.braked, s.recall)
	s.timed.drop(s.braked, s.recall)
}

func (s *limiter) giveBack(unwanted func(*ledger.Message) bool) {
	s.lanes.giveBack(unwanted)
	s.heirs.giveBack(s.chain.Ledger, unwanted)
	s.timed.giveBack(s.chain.Ledger, unwanted)
}

func (s *limiter) first() int { return 0 }
