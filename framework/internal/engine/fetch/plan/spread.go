package plan

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
)

const (
	// probeGap spaces out the receives from shards that have no backlog, so that
	// the cost of a trickle does not grow with their number.
	probeGap = 4 * time.Millisecond
	// relapseWait is added to a shard's pause each time that it answers and then fails again.
	relapseWait = 2 * time.Second
)

// Spread shares a worker's slots and its wave among a queue's shards, which take turns.
type Spread struct {
	Planners []*Planner // one for each shard, or just one
	turns    int        // receives begun
	probeAt  time.Time
}

// Rest is how many times as long as a queue's the pauses of an idle shard are.
func Rest(shards int) time.Duration { return time.Duration(min(max(shards/2, 1), 16)) }

// Unreserved is how many of the free slots no receive in flight can fill.
func (s *Spread) Unreserved(free int) int {
	for _, p := range s.Planners {
		free = p.Unreserved(free)
	}
	return free
}

// Due gives the shard whose receive is next, and when that is due. It reports
// false if that depends on a slot or a receive coming free.
func (s *Spread) Due(now time.Time, free int) (shard int, at time.Time, ok bool) {
	if len(s.Planners) == 1 {
		at, ok = s.Planners[0].Due(free)
		return 0, at, ok
	}
	// Shards that are failing have one place between them, as each try can take seconds.
	var inFlight, failing int
	next := -1 // of those that are due, the one that has waited longest
	for _, p := range s.Planners {
		if p.Failing() {
			failing += p.inFlight
		} else {
			inFlight += p.inFlight
		}
	}
	free = s.Unreserved(free)
	for i, p := range s.Planners {
		due, can := p.Due(free + p.reserved)
		if p.Failing() {
			due, can = p.Pace.Next(), failing == 0
		} else if inFlight >= maxWidth || inFlight > 0 && free < min(p.share, p.rows) {
			can = false
		}
		if !p.flowing && due.Before(s.probeAt) {
			due = s.probeAt
		}
		switch {
		case !can:
		case !due.After(now) && (next < 0 || p.turn < s.Planners[next].turn):
			next = i
		case !ok || due.Before(at):
			shard, at, ok = i, due, true
		}
	}
	if next >= 0 {
		return next, now, true
	}
	return shard, at, ok
}

// Begin plans the receive that is due. One shard gets only a part of the slots,
// and one that is failing none, as a node that has frozen keeps them for seconds.
func (s *Spread) Begin(now time.Time, shard, free int) *Receive {
	p := s.Planners[shard]
	if len(s.Planners) == 1 {
		return p.Begin(now, free)
	}
	s.turns++
	if p.turn = s.turns; !p.flowing {
		s.probeAt = now.Add(probeGap)
	}
	if p.Failing() {
		p.inFlight++
		return &Receive{Spans: []anchor.Span{{From: anchor.Head, Until: anchor.Dawn}}}
	}
	return p.Begin(now, min(s.Unreserved(free), p.share)+p.reserved)
}

// Finish takes in a receive that committed. Messages that no notification told of may be in the other shards too.
func (s *Spread) Finish(now time.Time, shard int, r *Receive, got Result) {
	p := s.Planners[shard]
	if r.Limit == 0 {
		// It answers. One that goes on failing real receives, as with a stuck disk, gets them ever more rarely.
		p.end(r)
		p.failures = 0
		p.Pace.Wait(now, time.Duration(min(p.relapses, 15))*relapseWait)
		p.relapses++
		return
	}
	p.relapses = 0
	if got.Leased > 0 && !r.hinted && p.Pace.Asleep() && !r.urged {
		for _, other := range s.Planners {
			if other != p && other.Pace.Asleep() {
				other.Pace.Urge()
			}
		}
	}
	p.Finish(now, r, got)
}

// Flowing reports whether more is on its way from any shard.
func (s *Spread) Flowing() bool { return slices.ContainsFunc(s.Planners, (*Planner).Flowing) }

// Width is how many receives may be in flight at once.
func (s *Spread) Width() (width int) {
	for _, p := range s.Planners {
		if p.flowing || len(s.Planners) == 1 {
			width += p.Width()
		}
	}
	return min(max(width, 1), maxWidth)
}
