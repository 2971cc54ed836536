package record

import "time"

const (
	// MaxBatch is the most outcomes in one write.
	MaxBatch = 2000
	// maxAge is how long an outcome waits for company.
	maxAge = 20 * time.Millisecond
	// idle is the silence after which an outcome is written at once.
	idle = 500 * time.Millisecond
)

// Ramp is a threshold that doubles under load. Its zero value is idle.
type Ramp struct {
	threshold int
	written   time.Time
}

// Due is when the waiting outcomes, the first of which has waited since oldest,
// need a write of their own. Receives take outcomes along for nothing, so they
// wait longer when one is known to come within ride.
func (r *Ramp) Due(waiting int, oldest time.Time, ride time.Duration) time.Time {
	if waiting >= r.threshold || oldest.Sub(r.written) > idle {
		return oldest
	}
	return oldest.Add(maxAge + ride)
}

// Written takes in a write of n outcomes.
func (r *Ramp) Written(now time.Time, n int) {
	if now.Sub(r.written) > idle {
		r.threshold = 1
	}
	if n >= r.threshold {
		r.threshold = min(2*r.threshold, MaxBatch)
	}
	r.written = now
}
