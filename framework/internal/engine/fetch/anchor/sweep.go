package anchor

import (
	"cmp"
	"slices"
	"time"
)

const (
	// SweepLimit is the most rows that one sweep reads from the index.
	SweepLimit = 5000
	// rechecks is how many watched rows a sweep looks at although their leases
	// have time left. Those are free again only if their worker let them go.
	rechecks = 2000
	// settle keeps the floor behind the clock, so that a sweep also finds the
	// rows of a writer that stalled for longer than holds allow for.
	settle = time.Second
)

// Live is a queued row that a sweep saw behind the anchor.
type Live struct {
	Position
	Token       int64 // zero if it is not leased
	LeasedUntil Stamp
	Suspect     bool // it may have killed a worker, so ordinary receives pass it over
}

// floor is where the next sweep starts. The rows that are still queued behind
// it are watched by id, so that one long job does not hold it back.
type floor struct {
	at      Position
	watched []watched // least lately seen first
	sweeps  []*Sweep  // in flight
	clock   Stamp     // at the last sweep
}

type watched struct {
	id          int64
	leasedUntil Stamp
}

func (f *floor) lower(to Position) {
	f.at = earlier(f.at, to)
	for _, sweep := range f.sweeps {
		sweep.ceiling = earlier(sweep.ceiling, to)
	}
}

// Sweep is one look behind the anchor: at a span, and at some rows by id.
type Sweep struct {
	Span
	IDs     []int64
	covers  []int64  // the watched rows that it will see if they are still queued
	ceiling Position // as far as it may raise the floor
}

// Findings is what a sweep found that a rewind will not deal with.
type Findings struct {
	Lapsed   []Live // their leases have run out
	Suspects []Live // free, in order
	More     bool   // the sweep stopped at its limit, and should go on at once
}

// Sweep begins a sweep from the floor to the anchor. The next one is due after interval.
func (a *Anchor) Sweep(interval time.Duration) *Sweep {
	sweep := a.beginSweep(a.floor.at)
	soon := a.floor.clock.Add(2 * interval)
	for i, row := range a.floor.watched {
		if i < rechecks || row.leasedUntil <= soon {
			sweep.IDs = append(sweep.IDs, row.id)
		}
	}
	sweep.covers = sweep.IDs
	return sweep
}

// HeadSweep begins a sweep that trusts nothing: from the head to the anchor.
func (a *Anchor) HeadSweep() *Sweep {
	sweep := a.beginSweep(Head)
	for _, row := range a.floor.watched {
		sweep.covers = append(sweep.covers, row.id)
	}
	return sweep
}

func (a *Anchor) beginSweep(from Position) *Sweep {
	sweep := &Sweep{Span: Span{from, a.at.Due}, ceiling: a.at}
	a.floor.sweeps = append(a.floor.sweeps, sweep)
	return sweep
}

// AbortSweep ends a sweep that failed.
func (a *Anchor) AbortSweep(sweep *Sweep) {
	a.floor.sweeps = slices.DeleteFunc(a.floor.sweeps, func(s *Sweep) bool { return s == sweep })
}

// FinishSweep takes the rows that a sweep saw at the given time: in its span,
// in order, and by id. Those that are free become owed.
func (a *Anchor) FinishSweep(sweep *Sweep, clock Stamp, inSpan, byID []Live) Findings {
	a.AbortSweep(sweep)
	var found Findings
	reached := earlier(sweep.ceiling, At(clock.Add(-settle)))
	if len(inSpan) >= SweepLimit {
		last := inSpan[len(inSpan)-1].Position
		if i := slices.IndexFunc(inSpan, func(row Live) bool { return row.Token == 0 && !row.Suspect }); i >= 0 {
			// There may be any number of free rows: lease them all, watch none.
			last, inSpan = inSpan[i].Position, inSpan[:i]
			a.Owe(Span{last, sweep.Until})
		} else {
			found.More = last.Before(sweep.ceiling)
		}
		reached = earlier(sweep.ceiling, last)
	}
	if reached.Before(a.floor.at) {
		a.floor.lower(reached)
	}
	a.floor.at, a.floor.clock = reached, clock

	seen := slices.Concat(inSpan, byID)
	slices.SortFunc(seen, func(x, y Live) int { return cmp.Compare(x.ID, y.ID) })
	seen = slices.CompactFunc(seen, func(x, y Live) bool { return x.ID == y.ID })
	a.floor.watch(sweep.covers, seen)
	for _, row := range seen {
		switch {
		case row.Token != 0:
			if row.LeasedUntil <= clock {
				found.Lapsed = append(found.Lapsed, row)
			}
		case row.Due > sweep.Until: // put off since it was last seen
		case row.Suspect:
			found.Suspects = append(found.Suspects, row)
		default:
			a.Owe(Span{row.Position, row.Due})
		}
	}
	slices.SortFunc(found.Suspects, func(x, y Live) int { return x.Compare(y.Position) })
	return found
}

// watch forgets the rows that were asked for, and keeps those seen behind the floor.
func (f *floor) watch(asked []int64, seen []Live) {
	drop := make(map[int64]bool, len(asked)+len(seen))
	for _, id := range asked {
		drop[id] = true
	}
	for _, row := range seen {
		drop[row.ID] = true
	}
	f.watched = slices.DeleteFunc(f.watched, func(row watched) bool { return drop[row.id] })
	for _, row := range seen {
		if row.Before(f.at) {
			f.watched = append(f.watched, watched{row.ID, row.LeasedUntil})
		}
	}
}
