package engine

import (
	"errors"
	"fmt"
	"time"
)

// drainState is zero until the worker is told to stop.
type drainState struct {
	interruptAt time.Time
	leaveAt     time.Time
	interrupted bool
}

// stopping reports whether the runner has been told to stop.
func (r *runner[M]) stopping() bool {
	if r.drain.leaveAt.IsZero() && r.running.Err() != nil {
		// Handlers get most of the time to finish, as one that is cut short may
		// repeat its effects. The rest is for them to return and be recorded.
		r.drain.interruptAt = r.now.Add(r.worker.DrainTimeout / 4 * 3)
		r.drain.leaveAt = r.now.Add(r.worker.DrainTimeout)
		r.wake = r.now
	}
	return !r.drain.leaveAt.IsZero()
}

// drained reports whether a runner that is stopping has nothing left to wait for, or no time.
func (r *runner[M]) drained() bool {
	if !r.drain.interrupted && r.due(r.drain.interruptAt) {
		r.drain.interrupted = true
		r.interruptAll()
	}
	return len(r.held.all) == 0 && r.trips == 0 && r.leaveGrant() || r.due(r.drain.leaveAt)
}

// interruptAll ends the context of every handler, and returns how many there were.
func (r *runner[M]) interruptAll() (n int) {
	for _, j := range r.held.all {
		if j.interrupt() {
			n++
		}
	}
	return n
}

// leave waits for the trips, whose context has ended, and says what was left undone.
func (r *runner[M]) leave() error {
	for r.trips > 0 {
		(<-r.events)()
	}
	var running, unstored []int64
	for _, j := range r.held.all {
		if j.running != nil {
			running = append(running, j.ID)
		} else {
			unstored = append(unstored, j.ID)
		}
	}
	return errors.Join(
		r.undone("handlers were still running", running),
		r.undone("outcomes could not be stored", unstored))
}

func (r *runner[M]) undone(what string, ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	return fmt.Errorf("qgen: queue %s: %s after draining for %s, for messages %s; their leases will lapse",
		r.Name, what, r.worker.DrainTimeout, listIDs(ids))
}
