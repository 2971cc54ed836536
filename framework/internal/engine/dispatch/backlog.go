package dispatch

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/internal/store/bucket"
)

const (
	// farthest is how long a call is put off at most while it waits for handlers to end, as nobody knows when they will.
	farthest = 2 * time.Minute
	// patience is how long a call waits in a slot that others have use for. It has to wait a little, or it would never be in line.
	patience = time.Second
	// earlyBy is how long before its start time such a call comes back to get in line.
	earlyBy = 600 * time.Millisecond
)

// backlog sends back to the table the calls that a limit has refused, where they would hold up others.
type backlog struct {
	*limiter
	recalls *recalls
}

// trim puts off the calls that wait for a key and cannot start soon. Those that stay take at most half of the slots that the permits leave, or one.
func (b backlog) trim() {
	lanes, blocked := b.lanes, 0
	room := (b.chain.atOnce() - b.permits.count() - len(b.heirs.limitedCalls)) / 2
	for _, l := range lanes.all {
		if l.behindKey() {
			blocked++
		} else if l.refusal.Refused() && (b.Expires || b.chain.Ledger.Slots() > b.chain.Share()/2) && !b.patient(l) {
			b.release(l)
		}
	}
	var rest []*ledger.Call
	anyKept := false
	for _, l := range lanes.all {
		if !l.behindKey() {
			continue
		}
		most := max(0, (room+blocked-1)/blocked)
		if most == 0 && !anyKept && b.patient(l) {
			most = 1
		} else if b.Expires && !b.patient(l) {
			most = 0
		}
		rest = append(rest, b.putOff(l, most)...)
		room, blocked, anyKept = room-len(l.calls), blocked-1, anyKept || len(l.calls) > 0
	}
	lanes.tidy()
	for _, call := range rest {
		b.put(call)
	}
}

// patient reports whether the first call of a lane that has been refused is worth its slot for a little longer.
func (b backlog) patient(l *lane) bool {
	loop := b.chain.Loop
	return len(l.calls) > 0 && l.refusal.At.Before(loop.Now().Add(patience)) && !loop.Due(l.calls[0].came.Add(patience))
}

// release gives back the calls of a lane that waits for a limit with no key. All of the queue's messages would, so it rests.
func (b backlog) release(l *lane) {
	now, rest := b.chain.Loop.Now(), patience
	if far := l.refusal.At.Sub(now); far >= patience {
		rest = min(far-earlyBy, 2*patience) // the limit may change meanwhile
	} else if !l.refusal.Full {
		rest = 0
	}
	l.calls.giveBack(b.chain.Ledger, func(*ledger.Message) bool { return true })
	b.lanes.restsUntil, l.usedAt = now.Add(rest), now.Add(rest)
}

// putOff keeps at most so many of a lane's calls, and spreads the others out at the pace of the bucket that refused it.
// It returns what is left of batches, as their messages with other keys need not wait.
func (b backlog) putOff(l *lane, most int) (rest []*ledger.Call) {
	c, by, kept := b.chain, slices.Index(l.buckets, l.refusal.By), 0
	now := c.Loop.Now()
	at := l.refusal.At
	if at.Before(now) {
		at = now
	}
	if last := now.Add(farthest); l.refusal.Full && l.tail.After(last) {
		l.tail = last
	}
	for i, w := range l.calls {
		// Handlers may get quicker, so those that wait for one come back sooner than they seem to be needed.
		gap := max(b.permits.duration, limit.Spacing) / time.Duration(4*max(l.terms.Concurrency, 1))
		if !l.refusal.Full && l.terms.PerSecond > 0 {
			gap = limit.After(int(w.needs[by].Cost), l.terms.PerSecond)
		}
		soon := i == 0 || l.refusal.Full && i < l.terms.Concurrency || !l.refusal.Full && at.Before(now.Add(keyReach))
		start := at
		if at = at.Add(gap); soon && i < most {
			kept++
			continue
		}
		if !soon {
			if l.tail.After(start) {
				start = l.tail
			}
			l.tail = start.Add(gap)
		}
		wait := start.Sub(now).Truncate(keyLot) - keyLot
		if l.refusal.Full && wait > farthest/2 {
			wait = farthest/2 + time.Duration(c.Loop.Rand.Int64N(int64(farthest/2)))
		} else if i == 0 {
			wait = start.Sub(now) - earlyBy
			l.usedAt = start
		}
		for _, m := range w.Messages() {
			if b.needs(m, l.refusal.By) {
				b.recalls.putOff(m, max(wait, keyLot), l.refusal.By, l.terms)
			}
		}
		if w.Len() > 0 {
			rest, w.Call = append(rest, w.Call), new(ledger.Call) // a round may still have it
		}
	}
	b.lanes.count(len(l.calls) - kept)
	l.calls = slices.Delete(l.calls, kept, len(l.calls))
	return rest
}

func (b backlog) needs(m *ledger.Message, id bucket.ID) (does bool) {
	b.uses(m, func(used bucket.ID, _ int64) { does = does || used == id })
	return does
}
