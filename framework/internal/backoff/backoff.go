// Package backoff spaces out retries.
package backoff

import (
	"math/rand/v2"
	"time"
)

// Range is a delay that doubles from Min to Max.
type Range struct{ Min, Max time.Duration }

// Outage is the range for reaching the database again. Its top is low so that
// work resumes soon after the database does.
var Outage = Range{20 * time.Millisecond, 500 * time.Millisecond}

// After is the delay after the given number of failures, counted from 1. It is
// within a fifth of the nominal delay, at random, and never outside the range.
func (r Range) After(failures int) time.Duration { return r.With(failures, rand.Uint64()) }

// With is After for a caller that draws the random number.
func (r Range) With(failures int, luck uint64) time.Duration {
	nominal := r.Max
	if doublings := max(failures-1, 0); r.Min <= r.Max>>doublings {
		nominal = r.Min << doublings
	}
	low := max(r.Min, nominal-nominal/5)
	high := nominal + min(nominal/5, r.Max-nominal)
	return low + time.Duration(luck%uint64(high-low+1))
}
