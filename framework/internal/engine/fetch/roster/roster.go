// Package roster decides whose turn it is among the keys of a fair queue, and remembers
// where each key's messages begin. It does no I/O and reads no clock.
//
// Each start moves its key on by one over its weight, and the key that is
// furthest behind goes next. A key that has been away joins at the clock, so it saves nothing up.
//
// What a roster knows is a hint: a key leaves when it has given less than was
// asked, and whoever makes one of its messages due has it found again.
package roster

import (
	"maps"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
)

// Settings are the same for all of a queue's rosters, but for the clock.
type Settings struct {
	// Most is how many keys can wait for a turn. It remembers the places of as many others.
	Most int
	// Limited is set if keys have limits, and Ordered if their messages wait by id.
	Limited, Ordered bool
	// Halves is set if the keys with odd hashes have a gate of their own.
	Halves bool
	// Terms gives a key's weight, and how many of its messages can be admitted at once.
	Terms func(key int64) (weight, room int)
	// Clock is shared by the shards of one level of priority.
	Clock *float64
}

// Roster is the keys of one shard at one level of priority.
type Roster struct {
	Settings
	lines   map[int64]*line
	waiting turns
	weight  int          // of the lines that wait
	serial  int          // counts the times that lines have begun to wait
	spare   float64      // how many times its limit a draw asks for, as some keys give less
	missed  anchor.Stamp // keys with messages from then on may be lacking
	seeking bool         // a census is looking for such keys
}

// line is the messages of one key that wait for a turn.
type line struct {
	key  int64
	from anchor.Position // none of them is before this. In an ordered queue only the id counts
	// next is where from can move to in an ordered queue, once the transactions of nextEra have ended.
	next    int64
	nextEra int
	floor   anchor.Stamp // none of the key's admitted messages is due before this

	pass   float64
	weight int
	near   int64 // the id of a message near its head
	serial int
	index  int    // among those that wait, or -1
	asks   []*Ask // in flight
}

// New returns an empty roster.
func New(s Settings) *Roster {
	return &Roster{Settings: s, lines: map[int64]*line{}, spare: 1, missed: anchor.Dusk}
}

// Found takes in that a key has a message at a position.
func (r *Roster) Found(key int64, at anchor.Position) {
	if r.Ordered {
		at.Due = anchor.Dawn
	}
	// A key with a limit can have older messages, that have waited for room.
	l := r.wake(key, at, !r.Limited)
	if l == nil {
		return
	}
	l.from, l.next = earlier(l.from, at), min(l.next, at.ID)
	for _, ask := range l.asks {
		ask.ceiling = earlier(ask.ceiling, at)
	}
}

// Wake takes in that a key may have room again.
func (r *Roster) Wake(key int64) { r.wake(key, anchor.Head, true) }

func (r *Roster) wake(key int64, at anchor.Position, first bool) *line {
	l := r.lines[key]
	if l == nil {
		near := at.ID
		if !first {
			at = anchor.Head
		}
		if len(r.waiting) >= r.Most {
			r.Miss(at.Due)
			return nil
		}
		r.forget()
		l = &line{key: key, from: at, floor: anchor.Dawn, near: near, index: -1}
		r.lines[key] = l
	}
	for _, ask := range l.asks {
		ask.overtaken = true
	}
	if l.index < 0 {
		l.pass = max(l.pass, *r.Clock)
		r.serial++
		l.serial = r.serial
		r.enter(l)
	}
	return l
}

func (r *Roster) enter(l *line) {
	l.weight, _ = r.Terms(l.key)
	r.weight += l.weight
	r.waiting.add(l)
}

func (r *Roster) leave(l *line) {
	if l.index >= 0 {
		r.weight -= l.weight
		r.waiting.remove(l)
	}
}

// forget drops the places of the keys that have been away longest.
func (r *Roster) forget() {
	if len(r.lines)-len(r.waiting) > r.Most+mostInFlight {
		maps.DeleteFunc(r.lines, func(_ int64, l *line) bool { return l.index < 0 && len(l.asks) == 0 && l.serial < r.serial-r.Most/2 })
	}
}

// Next says how far on the key is whose turn is next. It reports false if none waits.
func (r *Roster) Next() (pass float64, ok bool) {
	for len(r.waiting) > 0 {
		first := r.waiting[0].line
		if _, room := r.Terms(first.key); room > 0 {
			return first.pass, true
		}
		r.leave(first)
	}
	return 0, false
}

// Miss notes that there may be keys with messages from a time on that the roster has not been told of.
func (r *Roster) Miss(since anchor.Stamp) { r.missed = min(r.missed, since) }

// Crowded reports whether it has too many keys to be told of those that it has missed.
func (r *Roster) Crowded() bool { return len(r.waiting) > r.Most/2 }

// Seek begins a census for the keys that it has missed, if there are any, and Sought ends it.
func (r *Roster) Seek() (since anchor.Stamp, ok bool) {
	since, r.missed = r.missed, anchor.Dusk
	r.seeking = since != anchor.Dusk
	return since, r.seeking
}

// Sought ends a census that Seek began.
func (r *Roster) Sought() { r.seeking = false }

// Lacks reports whether there are keys to look for.
func (r *Roster) Lacks() bool { return r.seeking || r.missed != anchor.Dusk }

// Distrust forgets the places that limits and order rest on. It is for when the clock or the ids may have gone back.
func (r *Roster) Distrust() {
	if !r.Limited {
		return
	}
	for _, l := range r.lines {
		if l.floor = anchor.Dawn; r.Ordered {
			l.from, l.nextEra = anchor.Head, 0
		}
		for _, ask := range l.asks {
			ask.distrusted = true
		}
	}
}

func earlier(p, q anchor.Position) anchor.Position {
	if p.Before(q) {
		return p
	}
	return q
}
