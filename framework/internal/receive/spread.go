package receive

import (
	"slices"
	"time"
)

// probeGap spaces out the receives from shards that have no backlog, so that a
// trickle over many shards costs about what it does in one table.
const probeGap = 4 * time.Millisecond

// Spread shares a worker's slots and its wave among a queue's shards, which take turns.
type Spread struct {
	Planners []*Planner // one for each shard, or just one
	turn     int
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
	for _, p := range s.Planners {
		if p.Failing() {
			failing += p.inFlight
		} else {
			inFlight += p.inFlight
		}
	}
	free = s.Unreserved(free)
	for n := range s.Planners {
		i := (s.turn + n) % len(s.Planners)
		p := s.Planners[i]
		due, can := p.Due(free + p.reserved)
		if !can || p.Failing() && failing > 0 || inFlight >= maxWidth || inFlight > 0 && free < min(p.share, p.rows) {
			continue
		}
		if !p.flowing && due.Before(s.probeAt) {
			due = s.probeAt
		}
		if !due.After(now) {
			return i, due, true
		}
		if !ok || due.Before(at) {
			shard, at, ok = i, due, true
		}
	}
	return shard, at, ok
}

// Begin plans the receive that is due.
func (s *Spread) Begin(now time.Time, shard, free int) *Receive {
	p := s.Planners[shard]
	free = s.Unreserved(free)
	if p.Failing() && len(s.Planners) > 1 {
		free = 1
	}
	if s.turn = shard + 1; !p.flowing {
		s.probeAt = now.Add(probeGap)
	}
	return p.Begin(now, free+p.reserved)
}

// Finish takes in a receive that committed. Messages that no notification told of may be in the other shards too.
func (s *Spread) Finish(now time.Time, shard int, r *Receive, got Result) {
	p := s.Planners[shard]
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
