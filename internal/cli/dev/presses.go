package dev

import "time"

// echo is how soon after a signal another is taken for a copy of it. Under
// `go tool` or `timeout` each one arrives twice: sent to the whole process
// group, and passed on by the parent.
const echo = 500 * time.Millisecond

// presses counts the times that the user has asked the command to stop.
type presses struct {
	count int
	last  time.Time
}

// add counts a signal and reports true, unless it is a copy.
func (p *presses) add(now time.Time) bool {
	if now.Sub(p.last) < echo {
		return false
	}
	p.count++
	p.last = now
	return true
}
