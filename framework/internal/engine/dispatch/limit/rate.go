// Package limit holds one worker's side of the limits that all workers share.
// It does no I/O and reads no clock.
package limit

import (
	"math"
	"time"
)

const (
	// Stretch is the most time that one reservation covers. It is also how often
	// a worker with start times in hand asks whether they still hold.
	Stretch = 200 * time.Millisecond
	// Spacing is the least time between a paced worker's trips of one kind, so
	// that each carries several messages.
	Spacing = 20 * time.Millisecond
	// lateness is how long after its time a start may still happen. Later ones
	// would crowd the next second.
	lateness = 25 * time.Millisecond
	// blockedPoll is how often a worker asks while no start time is within reach.
	blockedPoll = time.Second
)

// After is the time that n starts take at a rate, and at most a century.
func After(n int, perSecond float64) time.Duration { return after(float64(n), perSecond) }

func after(units, perSecond float64) time.Duration {
	return time.Duration(min(units/perSecond, 100*365*24*3600) * float64(time.Second))
}

// Lateness is how long after its time a start may still happen at a rate.
func Lateness(perSecond float64) time.Duration { return max(lateness, After(1, perSecond)/25) }

// Rate is the start times that a worker has reserved.
type Rate struct {
	perSecond float64
	epoch     int64
	starts    []time.Time // in order
	asked     time.Time
	blocked   time.Time // no start time is within reach before this
}

// NewRate returns a Rate that goes by the declared rate until it has been told another.
func NewRate(perSecond float64) *Rate { return &Rate{perSecond: perSecond} }

// Reservation is the database's answer.
type Reservation struct {
	Epoch     int64
	First     time.Time
	PerSecond float64
	Starts    int
	// Blocked, if not zero, is when First comes within reach.
	Blocked time.Time
}

// Add takes in a reservation. One of a new epoch voids those before it.
func (r *Rate) Add(got Reservation) {
	if got.Epoch != r.epoch {
		r.Void()
	}
	r.epoch, r.perSecond, r.blocked = got.Epoch, got.PerSecond, got.Blocked
	for i := range got.Starts {
		r.starts = append(r.starts, got.First.Add(After(i, got.PerSecond)))
	}
}

// Void drops the start times in hand.
func (r *Rate) Void() { r.starts = nil }

// Expire drops the start times that have gone by unused.
func (r *Rate) Expire(now time.Time) {
	late := Lateness(r.perSecond)
	for len(r.starts) > 0 && now.Sub(r.starts[0]) > late {
		r.starts = r.starts[1:]
	}
}

// Start is when n messages may start together, after the given number ahead of
// them. It reports false if too few start times are in hand.
func (r *Rate) Start(ahead, n int) (time.Time, bool) {
	if ahead+n > len(r.starts) {
		return time.Time{}, false
	}
	return r.starts[ahead], true
}

// Take uses up the first n start times.
func (r *Rate) Take(n int) { r.starts = r.starts[n:] }

// InHand is the number of start times that have not been used.
func (r *Rate) InHand() int { return len(r.starts) }

// Blocked reports whether the next start time is too far off to hold a message for.
func (r *Rate) Blocked(now time.Time) bool { return now.Before(r.blocked) }

// PerStretch is how many messages start in one Stretch, and at least one.
func (r *Rate) PerStretch() int { return int(math.Ceil(r.perSecond * Stretch.Seconds())) }

// Due is when to ask the database next, with so many messages waiting to start
// and the first call needing so many start times. Lead is the time from asking
// until a start time can be used. It reports false if there is no need.
func (r *Rate) Due(waiting, first int, lead time.Duration) (time.Time, bool) {
	switch {
	case !r.blocked.IsZero():
		return earliest(r.blocked, r.asked.Add(blockedPoll)), true
	case waiting == 0:
		return time.Time{}, false
	case len(r.starts) < first:
		return r.asked, true
	case len(r.starts) < waiting:
		return latest(r.asked.Add(Spacing), earliest(r.runsLow(lead), r.asked.Add(Stretch))), true
	}
	return r.asked.Add(Stretch), true
}

// Ask notes that the database is being asked, and returns how many start times
// to ask for: none while those in hand will last.
func (r *Rate) Ask(now time.Time, waiting, first int, lead time.Duration) int {
	r.asked = now
	if len(r.starts) > 0 && len(r.starts) < first && r.starts[0].Before(now.Add(lead)) {
		r.Void() // they would go by while the rest of the call's were on their way, and so on for ever
	}
	if len(r.starts) >= max(first, 1) && now.Before(r.runsLow(lead)) {
		return 0
	}
	return max(0, waiting-len(r.starts))
}

// runsLow is when to reserve more, so that they follow those in hand with no gap.
func (r *Rate) runsLow(lead time.Duration) time.Time {
	return r.starts[len(r.starts)-1].Add(-lead - Stretch/2)
}

func earliest(a, b time.Time) time.Time {
	if a.Before(b) {
		return a
	}
	return b
}

func latest(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
