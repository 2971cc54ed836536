package plan

import "time"

const (
	// SweepEvery is the time between sweeps.
	SweepEvery = time.Second
	// HeadShare keeps head sweeps to one part in this many of the time.
	HeadShare = 100
	// CheapSweep is the most that a head sweep takes while every sweep can be one.
	CheapSweep = SweepEvery / HeadShare
	// headRetry is the time after a head sweep that failed until the next.
	headRetry = 5 * time.Second
)

// Sweeps schedules one worker's sweeps of one queue. While head sweeps are
// cheap, which they are unless dead rows have piled up, every sweep is one.
// A dear one runs beside the others, so that it does not delay them.
type Sweeps struct {
	next, nextHead time.Time
	busy, busyHead bool
	anchored       bool // a receive has put the anchor somewhere
}

// Due is when the next sweep should begin, or false while it has to wait for one.
func (s *Sweeps) Due() (time.Time, bool) { return s.next, s.anchored && !s.busy }

// Received takes in a receive that committed.
func (s *Sweeps) Received(now time.Time, found bool) {
	if s.anchored = true; found {
		s.NoLaterThan(now.Add(SweepEvery))
	}
}

// Begin notes that a sweep begins, and reports whether it is to start at the head.
func (s *Sweeps) Begin(now time.Time) (head bool) {
	s.next = now.Add(SweepEvery)
	if head = !s.busyHead && !now.Before(s.nextHead); head {
		s.busyHead = true
	} else {
		s.busy = true
	}
	return head
}

// Finish takes in a sweep that succeeded, and how long the database took over it.
func (s *Sweeps) Finish(began time.Time, took time.Duration, head bool) {
	s.end(head, began.Add(HeadShare*took))
}

// Fail takes in a sweep that failed.
func (s *Sweeps) Fail(now time.Time, head bool) { s.end(head, now.Add(headRetry)) }

func (s *Sweeps) end(head bool, nextHead time.Time) {
	if head {
		s.busyHead, s.nextHead = false, nextHead
	} else {
		s.busy = false
	}
}

// NoLaterThan brings the next sweep forward.
func (s *Sweeps) NoLaterThan(at time.Time) {
	if at.Before(s.next) {
		s.next = at
	}
}

// Rest puts the next sweep off, after one that found nothing.
func (s *Sweeps) Rest(until time.Time) { s.next = until }

// Continue has a sweep go on at once from where the last one stopped.
func (s *Sweeps) Continue(now time.Time) {
	s.next = now
	if soonest := now.Add(SweepEvery); s.nextHead.Before(soonest) {
		s.nextHead = soonest
	}
}
