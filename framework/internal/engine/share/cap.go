// Package share divides a worker's cap on handlers among its queues. A queue takes
// slots before it leases, and has them until its handlers return. It does no I/O and reads no clock.
package share

import "sync"

// Cap is the slots of a whole worker. Each that comes free goes to the queue that has the
// fewest among those that want more, and among equals to the one whose last receive is oldest.
type Cap struct {
	total int

	mu      sync.Mutex
	free    int // zero while any member wants more than it has
	turns   int
	members []*member
}

// member is one queue. Any queue's loop can add to its slots, and only its own takes from them.
type member struct {
	wake          func() // never blocks
	slots, wanted int
	turn          int
}

func (m *member) starving() bool { return m.slots == 0 && m.wanted > 0 }

// NewCap returns a cap of so many handlers.
func NewCap(total int) *Cap { return &Cap{total: total, free: total} }

// join adds a queue, before any loop runs.
func (c *Cap) join(wake func()) *member {
	m := &member{wake: wake}
	c.members = append(c.members, m)
	return m
}

// even is each queue's part if all are busy, and at least one.
func (c *Cap) even() int { return max(1, c.total/len(c.members)) }

// Starving reports whether a queue waits with no slot at all. Those that have some are woken when one begins to.
func (c *Cap) Starving() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, m := range c.members {
		if m.starving() {
			return true
		}
	}
	return false
}

// ask gives up a member's slots but for those that it uses, and returns how many it has once
// the free ones are dealt again. Received says that it has had a turn since it last asked.
func (c *Cap) ask(m *member, used, wanted int, received bool) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if received {
		c.turns++
		m.turn = c.turns
	}
	starved, kept := m.starving(), min(m.slots, used)
	c.free += m.slots - kept
	m.slots, m.wanted = kept, wanted
	c.deal(m)
	if m.starving() && !starved {
		for _, other := range c.members {
			if other.slots > 0 {
				other.wake() // it may have one to spare
			}
		}
	}
	return m.slots
}

func (c *Cap) deal(asker *member) {
	for c.free > 0 {
		var next *member
		short := 0
		for _, m := range c.members {
			if m.slots >= m.wanted {
				continue
			}
			if short++; next == nil || m.slots < next.slots || m.slots == next.slots && m.turn < next.turn {
				next = m
			}
		}
		if next == nil {
			return
		}
		n := 1
		if short == 1 {
			n = min(c.free, next.wanted-next.slots)
		}
		if c.free, next.slots = c.free-n, next.slots+n; next != asker {
			next.wake()
		}
	}
}
