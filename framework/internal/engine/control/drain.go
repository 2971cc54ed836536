package control

import (
	"errors"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
)

// Drain ends a queue's loop once the worker is stopping, and has nothing left to wait for or no time.
type Drain struct {
	// Last is what is left to do when all else is. It reports whether that has been done.
	Last func() bool

	loop    *loop.Loop
	ledger  *ledger.Ledger
	timeout time.Duration

	interruptAt, leaveAt time.Time // zero until the worker is told to stop
	interrupted          bool
}

// NewDrain returns the part.
func NewDrain(l *loop.Loop, held *ledger.Ledger, timeout time.Duration) *Drain {
	return &Drain{loop: l, ledger: held, timeout: timeout, Last: func() bool { return true }}
}

// Stopping reports whether the worker has been told to stop.
func (d *Drain) Stopping() bool { return d.loop.Running.Err() != nil }

// Turn interrupts the handlers, and ends the loop, when it is time.
func (d *Drain) Turn() {
	if !d.Stopping() {
		return
	}
	if d.leaveAt.IsZero() {
		// Handlers get most of the time to finish, as one that is cut short may
		// repeat its effects. The rest is for them to return and be recorded.
		d.interruptAt, d.leaveAt = d.loop.Now().Add(d.timeout/4*3), d.loop.Now().Add(d.timeout)
	}
	if !d.interrupted && d.loop.Due(d.interruptAt) {
		d.interrupted = true
		d.ledger.InterruptAll()
	}
	if len(d.ledger.All()) == 0 && d.loop.Quiet() && d.Last() || d.loop.Due(d.leaveAt) {
		d.loop.End()
	}
}

// Undone says what was left when the loop ended.
func (d *Drain) Undone(queue string) error {
	var running, unstored []int64
	for _, m := range d.ledger.All() {
		if m.State() == ledger.Running {
			running = append(running, m.ID)
		} else {
			unstored = append(unstored, m.ID)
		}
	}
	undone := func(what string, ids []int64) error {
		if len(ids) == 0 {
			return nil
		}
		return fmt.Errorf("qgen: queue %s: %s after draining for %s, for messages %s; their leases will lapse", queue, what, d.timeout, ledger.ListIDs(ids))
	}
	return errors.Join(undone("handlers were still running", running), undone("outcomes could not be stored", unstored))
}
