package roster

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
)

const (
	// mostKeys is how many keys one draw asks, and mostInFlight how many all do.
	mostKeys     = 1500
	mostInFlight = 4 * mostKeys
	// A step to another key costs about as much as a message, so a draw of largeDraw or more asks each key for at least a run.
	largeDraw, run = 200, 10
	// Slack is how far the database's clock can go back unnoticed, with the limits of keys still holding.
	Slack = 250 * time.Millisecond
)

// Draw is one statement's way through the keys.
type Draw struct {
	Asks  []Ask
	Limit int
	// Halves says whether it has keys with even hashes, and keys with odd ones.
	Halves [2]bool
	// closed is the last era whose transactions had all ended when it began.
	closed int
}

// Ask is a key's turn.
type Ask struct {
	Key         int64
	Count, Room int
	From        anchor.Position
	Floor       anchor.Stamp

	line   *line
	weight int
	// What has been learned since it began: messages from ceiling on, or that there may be more, or that places are void.
	ceiling               anchor.Position
	overtaken, distrusted bool

	got   int
	last  anchor.Position
	floor anchor.Stamp
}

// Begin plans a draw of so many messages, after Next has found a key. Each key is
// asked for its share, and charged for that until it is known what it gave.
func (r *Roster) Begin(limit, closedEra int) *Draw {
	d := &Draw{Limit: limit, closed: closedEra, Asks: make([]Ask, 0, min(len(r.waiting), limit))}
	*r.Clock = max(*r.Clock, r.waiting[0].pass)
	total, least := r.weight, 1
	if limit >= largeDraw {
		least = run
	}
	// A large draw from many keys keeps to one half of them, so that the next can pass the other gate meanwhile.
	half, apart := r.waiting[0].line.key&1, r.Halves && limit >= largeDraw && len(r.waiting) > 4*limit
	var passed []*line
	for asked := 0; len(r.waiting) > 0 && len(passed) < mostKeys && len(d.Asks) < mostKeys && float64(asked) < r.spare*float64(limit); {
		l := r.waiting[0].line
		if r.leave(l); apart && l.key&1 != half {
			passed = append(passed, l)
		} else if weight, room := r.Terms(l.key); room > 0 {
			d.Halves[l.key&1] = true
			count := min(room, limit, max(least, (limit*weight+total-1)/total))
			d.Asks = append(d.Asks, Ask{Key: l.key, Count: count, Room: room, From: l.from, Floor: l.floor, line: l, weight: weight, ceiling: anchor.At(anchor.Dusk)})
			asked += count
		}
	}
	for _, l := range passed {
		r.enter(l)
	}
	for i := range d.Asks {
		ask := &d.Asks[i]
		l := ask.line
		l.asks, l.pass = append(l.asks, ask), l.pass+float64(ask.Count)/float64(ask.weight)
		if ask.Count < ask.Room { // otherwise it is full until it is woken
			r.enter(l)
		}
	}
	return d
}

// Took takes in a message of the draw's nth key, from 0, with its place in the line and the key's new floor.
func (d *Draw) Took(nth int, at anchor.Position, floor anchor.Stamp) {
	ask := &d.Asks[nth]
	if ask.got++; ask.got == 1 || ask.last.Before(at) {
		ask.last, ask.floor = at, max(floor, anchor.Dawn.Add(Slack)).Add(-Slack)
	}
}

// Finish ends a draw that committed, and returns the asks whose keys it got to. Era is the present one.
func (r *Roster) Finish(d *Draw, era int) (reached []Ask) {
	got, last, asked := 0, 0, 0
	for i := range d.Asks {
		if got += d.Asks[i].got; d.Asks[i].got > 0 {
			last = i
		}
	}
	if got < d.Limit {
		last = len(d.Asks)
	}
	for i := range d.Asks {
		ask := &d.Asks[i]
		if i <= last {
			asked += ask.Count
		}
		if ask.got > 0 {
			r.advance(ask, d.closed, era)
		}
		// The draw may have stopped at its limit in the middle of the last key.
		r.settle(ask, i < last || i == last && ask.got == ask.Count)
	}
	if got == d.Limit {
		r.spare = max(1, float64(asked)/float64(d.Limit)*9/8)
	} else if len(r.waiting) > len(d.Asks) {
		r.spare = min(2*r.spare, mostKeys)
	}
	if last < len(d.Asks) && d.Asks[last].got == d.Asks[last].Count {
		last++
	}
	return d.Asks[:last]
}

// Abort ends a draw that may not have taken anything.
func (r *Roster) Abort(d *Draw) {
	for i := range d.Asks {
		ask := &d.Asks[i]
		// Other draws may have passed over the rows that it had locked.
		r.Found(ask.Key, ask.From)
		ask.got = 0
		r.settle(ask, false)
	}
}

// settle refunds what a key did not give, and decides whether it waits for another turn.
func (r *Roster) settle(ask *Ask, reached bool) {
	l := ask.line
	l.asks = slices.DeleteFunc(l.asks, func(a *Ask) bool { return a == ask })
	waits := l.index >= 0
	if short := ask.Count - ask.got; short > 0 {
		r.leave(l)
		l.pass -= float64(short) / float64(ask.weight)
		if waits = !reached || waits && ask.overtaken; waits {
			r.enter(l)
		}
	}
	if waits && ask.got > 0 && r.Crowded() && r.Lacks() {
		// It makes way for keys that have had no turn, and a later census brings it back.
		r.leave(l)
		r.Miss(l.from.Due)
	}
}

// advance moves a key's places on. In an ordered queue a producer can still commit a lower id than was drawn, and
// the next draw must not pass over that. So an id is used only once a draw has looked after those producers ended.
func (r *Roster) advance(ask *Ask, closed, era int) {
	l := ask.line
	if l.near = ask.last.ID; l.index >= 0 {
		r.waiting.moved(l)
	}
	if ask.distrusted {
		return
	}
	if l.floor = max(l.floor, ask.floor); !r.Ordered {
		if to := earlier(ask.last, ask.ceiling); l.from.Before(to) {
			l.from = to
		}
		return
	}
	drawn := earlier(anchor.Position{Due: anchor.Dawn, ID: ask.last.ID}, ask.ceiling).ID
	if l.nextEra > closed {
		return
	}
	if l.nextEra > 0 {
		l.from.ID = max(l.from.ID, min(l.next, drawn))
	}
	l.next, l.nextEra = drawn, era
}
