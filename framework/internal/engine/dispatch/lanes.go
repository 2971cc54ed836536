package dispatch

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/internal/store/bucket"
)

// laneLife is how long a lane is remembered once it is empty.
const laneLife = 3 * time.Second

// lanes holds the calls that wait for limits. It is the chain's pacer: a queue leases only about as many as it has lately
// been allowed.
type lanes struct {
	unpaced
	chain  *Chain
	weight func(key int64) int
	byName map[laneName]*lane
	all    []*lane // that have calls
	// since holds when the worker began to wait for each set of buckets, on the database's clock.
	since map[string]time.Time
	clock float64 // the pass of the last call that was allowed

	// lately counts the calls that were allowed or put off. It fades in one stretch.
	lately          float64
	faded, received time.Time
	restsUntil      time.Time // it leases nothing meanwhile
}

// laneName tells lanes apart. In a fair queue each key has its own.
type laneName struct {
	buckets string
	key     int64
}

type lane struct {
	name     laneName
	buckets  []bucket.ID
	calls    limitedCalls
	pass     float64
	usedAt   time.Time // or when its first call is due back
	listed   bool      // among all
	inherits bool      // its calls can be heirs

	// refusal is that of the last verdict, on this machine's clock, and terms are those of its bucket.
	refusal limit.Refusal
	terms   limit.Terms
	tail    time.Time // until when its backlog has been put off
}

func newLanes(c *Chain, weight func(int64) int) *lanes {
	return &lanes{chain: c, weight: weight, byName: map[laneName]*lane{}, since: map[string]time.Time{}}
}

func (s *lanes) add(w *limited) {
	name := laneName{buckets: w.bucketsName}
	if s.weight != nil {
		name.key = w.Messages()[0].Row.Key
	}
	l := s.byName[name]
	if l == nil {
		l = &lane{name: name, buckets: w.buckets}
		s.byName[name] = l
	}
	if !l.listed {
		l.listed, l.pass, s.all = true, max(l.pass, s.clock), append(s.all, l)
		if !s.chain.Loop.Now().Before(l.refusal.Retry) {
			l.refusal = limit.Refusal{} // or its calls could be put off without ever asking
		}
	}
	if l.calls, w.came = append(l.calls, w), s.chain.Loop.Now(); w.came.After(l.usedAt) {
		l.usedAt = w.came
	}
}

// due reports whether a lane should ask now.
func (s *lanes) due() bool {
	return slices.ContainsFunc(s.all, func(l *lane) bool { return s.chain.Loop.Due(l.refusal.Retry) })
}

// ask lists the lanes for a round, and the calls in each. Heirs says how many are wanted for some buckets.
func (s *lanes) ask(heirs map[string]int) (asking []*lane, calls [][]*limited, asks []limit.Lane) {
	shared := map[string]*int{}
	for name, n := range heirs {
		shared[name] = &n
	}
	for _, l := range s.all {
		ask := limit.Lane{Buckets: l.buckets, Since: s.since[l.name.buckets], Heirs: shared[l.name.buckets], Pass: l.pass, Stride: s.stride(l)}
		l.inherits = ask.Heirs != nil
		for _, w := range l.calls {
			ask.Calls = append(ask.Calls, w.needs)
		}
		calls, asks = append(calls, slices.Clone(l.calls)), append(asks, ask)
	}
	for _, l := range s.all {
		delete(s.since, l.name.buckets) // the verdicts give those that still count
	}
	return slices.Clone(s.all), calls, asks
}

func (s *lanes) stride(l *lane) float64 {
	if s.weight == nil {
		return 1
	}
	return 1 / float64(s.weight(l.name.key))
}

// judged takes in a verdict, once its calls have their permits. By is the bucket that refused the next, if one did.
func (s *lanes) judged(l *lane, v limit.Verdict, by *limit.Bucket, local func(time.Time) time.Time) {
	if n := len(v.Starts); n > 0 {
		l.pass += float64(n) * s.stride(l)
		s.clock = max(s.clock, l.pass-s.stride(l))
		if s.count(n); !v.Refusal.Refused() && (v.Starts[0].IsZero() || local(v.Starts[0]).Before(s.chain.Loop.Now().Add(limit.Spacing))) {
			l.tail = time.Time{} // the buckets are idle, so its backlog has gone or was put off too far
		}
	}
	if l.refusal = v.Refusal; v.Refusal.Refused() {
		s.since[l.name.buckets] = v.Since
		if l.refusal.At, l.refusal.Retry = local(v.Refusal.At), local(v.Refusal.Retry); l.terms != by.Terms {
			l.terms, l.tail = by.Terms, time.Time{} // its backlog has been called back
		}
		if soon := s.chain.Loop.Now().Add(heirLife / 2); l.inherits && l.refusal.Retry.After(soon) {
			l.refusal.Retry = soon
		}
	}
	l.calls = slices.DeleteFunc(l.calls, func(w *limited) bool { return w.judged || w.Len() == 0 })
}

// tidy follows whatever takes calls out of lanes.
func (s *lanes) tidy() {
	s.all = slices.DeleteFunc(s.all, func(l *lane) bool {
		l.listed = len(l.calls) > 0
		return !l.listed
	})
}

// forget drops the lanes that have been empty for a time.
func (s *lanes) forget() {
	known := map[string]bool{}
	for name, l := range s.byName {
		if len(l.calls) == 0 && s.chain.Loop.Now().Sub(l.usedAt) > laneLife {
			delete(s.byName, name)
		} else {
			known[name.buckets] = true
		}
	}
	maps.DeleteFunc(s.since, func(buckets string, _ time.Time) bool { return !known[buckets] })
}

func (s *lanes) count(calls int) {
	now := s.chain.Loop.Now()
	s.lately, s.faded = s.recent()+float64(calls), now
}

func (s *lanes) recent() float64 {
	return s.lately * math.Exp(-float64(s.chain.Loop.Now().Sub(s.faded))/float64(limit.Stretch))
}

func (l *lane) behindKey() bool { return l.refusal.Refused() && l.refusal.By.Keyed() }

func (s *lanes) giveBack(unwanted func(*ledger.Message) bool) {
	for _, l := range s.all {
		l.calls.giveBack(s.chain.Ledger, unwanted)
	}
	s.tidy()
}

func (s *lanes) wanted() int { return 2 + int(s.recent()) }

func (s *lanes) limit(free int) int {
	if !s.chain.Loop.Due(s.restsUntil) {
		return 0
	}
	waiting := 0
	for _, l := range s.all {
		if !l.behindKey() {
			waiting += len(l.calls)
		}
	}
	return min(free, (s.wanted()-waiting)*s.chain.size-s.chain.Ledger.Count(ledger.Leased))
}

// worth keeps a queue whose slots come free one by one from receiving them one by one.
func (s *lanes) worth(free int) bool {
	return free >= (min(s.wanted(), s.chain.atOnce())+3)/4 || s.chain.Loop.Due(s.received.Add(limit.Spacing))
}

func (s *lanes) receiving() { s.received = s.chain.Loop.Now() }
