package anchor

import (
	"slices"
	"time"
)

const (
	// overlap allows for a writer reading the clock just before it is given a
	// transaction id, and so before any snapshot can show it.
	overlap = 25 * time.Millisecond
	// young is how long a hold is cheaper to scan every time than to rewind to.
	young = 100 * time.Millisecond
)

// Snapshot is what the database said of its transactions just before a lease.
type Snapshot struct {
	Clock Stamp
	// Open lists, in order, the open transactions below Unlisted. PostgreSQL
	// lists nothing above the newest finished one, so every id from Unlisted up
	// to Next, the first not yet given out, has to be taken for open.
	Open           []uint64
	Unlisted, Next uint64
}

// openIn counts the transactions from lo up to hi that may be open.
func (s *Snapshot) openIn(lo, hi uint64) uint64 {
	first, _ := slices.BinarySearch(s.Open, lo)
	end, _ := slices.BinarySearch(s.Open, hi)
	return uint64(end-first) + hi - min(hi, max(lo, s.Unlisted))
}

// hold stands for the transactions that began between two snapshots. qgen never
// writes a due time earlier than the clock, so their rows are at or after since.
type hold struct {
	lo, hi, open uint64
	since        Stamp
}

// holds follows transactions from snapshot to snapshot.
type holds struct {
	list []hold    // oldest first
	last *Snapshot // nil before the first
}

// regressed reports whether s is older than the last snapshot taken in.
func (h *holds) regressed(s *Snapshot) bool {
	return h.last != nil && (s.Clock < h.last.Clock || s.Next < h.last.Next)
}

// observe takes in a snapshot. It returns the earliest time at which a
// transaction that has since ended can have put a row, or Dusk if none ended.
func (h *holds) observe(s *Snapshot) Stamp {
	if h.regressed(s) {
		return Dusk
	}
	fresh := hold{hi: s.Next, open: s.openIn(0, s.Next), since: Dawn}
	if h.last != nil {
		fresh = hold{lo: h.last.Next, hi: s.Next, open: s.Next - h.last.Next, since: h.last.Clock.Add(-overlap)}
	}
	h.last = s
	h.list = append(h.list, fresh)

	ended := Dusk
	for i := range h.list {
		held := &h.list[i]
		if open := s.openIn(held.lo, held.hi); open < held.open {
			held.open = open
			ended = min(ended, held.since)
		}
	}
	h.list = slices.DeleteFunc(h.list, func(held hold) bool { return held.open == 0 })
	return ended
}

// recent is where a receive has to start to find, without a rewind, the rows
// of short transactions: those not seen yet, and those seen only lately.
func (h *holds) recent() Stamp {
	if h.last == nil {
		return Dawn
	}
	for _, held := range h.list {
		if held.since != Dawn && (held.hi == h.last.Next || held.since > h.last.Clock.Add(-young)) {
			return held.since
		}
	}
	return h.last.Clock.Add(-overlap)
}
