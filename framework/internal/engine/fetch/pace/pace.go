// Package pace decides when a worker next receives from a queue. It does no
// I/O and reads no clock.
package pace

import "time"

const (
	// NotifyGap is the least time between two notifications from one producer
	// for one queue. A woken worker keeps polling for several times as long.
	NotifyGap = 25 * time.Millisecond
	// BusyNotifyGap takes its place while the producer enqueues more often than workers
	// receive. They are not idle then, and each notification costs a wake-up for every listener.
	BusyNotifyGap = 3 * NotifyGap
	linger        = 4 * NotifyGap

	// trickle is how often a queue with steady traffic should be received
	// from, by all of its workers together.
	trickle = 10 * time.Millisecond
	// crowded is the longest that a worker leaves a busy queue to the others.
	crowded = 600 * time.Millisecond
	// firstLook is the pause after the first empty receive.
	firstLook = 4 * time.Millisecond
)

// Pace is one worker's timing on one queue. The first receive is due at once.
type Pace struct {
	poll time.Duration // between receives when idle

	last   time.Time     // when the last receive ended
	pause  time.Duration // after it, unless something is known to be waiting
	gap    time.Duration // after it at least
	empty  time.Duration // grows with each empty receive in a row
	active time.Time     // the last sign of traffic
	hinted bool          // a notification came since the last receive began
	urged  bool
	expect time.Time // when a delayed message is due; zero if none is known
}

// New returns the pace of a worker that polls an idle queue at the given interval.
func New(poll time.Duration) *Pace { return &Pace{poll: poll} }

// Reset forgets all traffic, so that the next receive is due at once.
func (p *Pace) Reset() { *p = Pace{poll: p.poll} }

// Next is when the next receive is due.
func (p *Pace) Next() time.Time {
	soonest, next := p.last.Add(min(p.gap, p.pause)), p.last.Add(p.pause)
	switch {
	case p.urged:
		return p.last
	case p.hinted:
		return soonest
	case p.expect.IsZero() || p.expect.After(next):
		return next
	case p.expect.Before(soonest):
		return soonest
	}
	return p.expect
}

// Gap is the present least time between receives that are not full.
func (p *Pace) Gap() time.Duration { return p.gap }

// Crowd is about how many workers share the queue's traffic.
func (p *Pace) Crowd() int { return max(1, int(p.gap/trickle)) }

// Quiet reports whether the last receive found nothing.
func (p *Pace) Quiet() bool { return p.empty > 0 }

// Asleep reports whether it is down to polling.
func (p *Pace) Asleep() bool { return p.pause >= p.poll }

// Skip leaves out some polls, unless a hint comes.
func (p *Pace) Skip(polls int) { p.pause = time.Duration(polls) * p.poll }

// Urged reports whether the next receive is due at once, after Urge.
func (p *Pace) Urged() bool { return p.urged }

// Hint takes in word that there may be new messages.
func (p *Pace) Hint(now time.Time) { p.hinted, p.active = true, now }

// Stir has the next receive come soon. Unlike after a hint, it says nothing of other workers if that finds nothing.
func (p *Pace) Stir(now time.Time) {
	p.active, p.pause, p.empty = now, min(p.pause, max(p.gap, firstLook)), 0
}

// Urge has the next receive come at once: this worker itself is making a message due.
func (p *Pace) Urge() { p.urged = true }

// Expect takes in the time at which the next delayed message is due.
func (p *Pace) Expect(at time.Time) { p.expect = at }

// Begin notes that a receive starts, and reports whether it answers a hint.
func (p *Pace) Begin(now time.Time) (hinted bool) {
	hinted, p.hinted, p.urged = p.hinted, false, false
	if !p.expect.After(now) {
		p.expect = time.Time{}
	}
	return hinted
}

// Full takes in a receive that got all that it asked for: the next is due at once.
func (p *Pace) Full(now time.Time) {
	p.last, p.active, p.pause, p.empty = now, now, 0, 0
	p.gap /= 2
}

// Partial takes in a receive that emptied the queue. The age of its oldest
// message tells how long ago any worker last did that, so a young one means
// that others are receiving often enough and this worker can wait longer.
func (p *Pace) Partial(now time.Time, age time.Duration) {
	switch {
	case now.Sub(p.last) > linger+2*p.gap:
		p.gap /= 2 // the first message after a lull says nothing of the others
	case p.gap < trickle:
		p.gap = min(trickle, max(2*p.gap, time.Millisecond))
	default:
		p.gap = max(trickle, steer(p.gap, age))
	}
	p.last, p.active, p.pause, p.empty = now, now, p.gap, 0
}

// Empty takes in a receive that found nothing.
func (p *Pace) Empty(now time.Time, hinted bool) {
	if hinted {
		p.gap = steer(max(p.gap, time.Millisecond), 0) // another worker was quicker
	}
	p.last = now
	p.empty = min(p.poll, max(2*p.empty, firstLook))
	p.pause = min(p.poll, max(p.gap, p.empty))
	if now.Sub(p.active) > linger+2*p.gap {
		p.pause = p.poll
	}
}

// Wait puts the next receive off for d, whatever hints come.
func (p *Pace) Wait(now time.Time, d time.Duration) {
	p.last, p.pause, p.hinted = now.Add(d), 0, false
}

// Busy reports whether so many calls in a time keep workers receiving by themselves.
func Busy(calls int64, within time.Duration) bool { return time.Duration(calls)*trickle > within }

// Fresh reports whether a message of this age is within what steady traffic waits anyway.
func Fresh(age time.Duration) bool { return age < trickle*3/2 }

// steer changes a gap so that the ages seen come to trickle on average.
func steer(gap, age time.Duration) time.Duration {
	off := float64(trickle-min(max(age, 0), 3*trickle)) / float64(trickle) // from -2 to 1
	return min(crowded, time.Duration(float64(gap)*(1+off/4)))
}
