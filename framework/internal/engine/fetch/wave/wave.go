// Package wave decides how many receives a worker has in flight on one queue.
// It does no I/O and reads no clock.
package wave

import "time"

// memory is how long a queue keeps the width of its last burst.
const memory = 2 * time.Second

// Wave is a width that doubles while receives come back full.
type Wave struct {
	limit int
	width int
	full  int // receives in a row that were full, at this width

	burst   int // the width last reached
	burstAt time.Time
}

// New returns a wave of one probe that can grow to limit.
func New(limit int) *Wave { return &Wave{limit: limit, width: 1} }

// Width is how many receives may be in flight.
func (w *Wave) Width() int { return w.width }

// Full takes in a receive that got all that it asked for.
func (w *Wave) Full(now time.Time) {
	if w.full++; w.full >= w.width {
		w.width, w.full = min(2*w.width, w.limit), 0
	}
	if now.Sub(w.burstAt) < memory {
		w.width = max(w.width, w.burst)
	}
	w.burst, w.burstAt = w.width, now
}

// Partial takes in a receive that reached the end of the queue with some
// messages. The wave shrinks to the full receives that came before it.
func (w *Wave) Partial() { w.width, w.full = max(1, w.full), 0 }

// Empty takes in a receive that found nothing, or failed.
func (w *Wave) Empty() { w.width, w.full = 1, 0 }
