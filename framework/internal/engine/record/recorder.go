// Package record stores outcomes: in batches, and with a receive where it can.
package record

import (
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/sieve"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// Recording is the purpose of a trip that only writes outcomes.
var Recording = loop.Purpose{Name: "record", Lane: trip.Urgent, Lasting: true}

// busyWait spaces out the tries at a row that someone else has locked. That is
// usually another worker's lease passing over it, and soon ends.
var busyWait = backoff.Range{Min: 2 * time.Millisecond, Max: 250 * time.Millisecond}

// Recorder writes the outcomes of one shard.
type Recorder struct {
	// After gives what follows a write in its trip. A lease comes next if leasing is set.
	After func(written []*ledger.Message, leasing bool) loop.Cargo

	loop   *loop.Loop
	ledger *ledger.Ledger
	store  Store
	task   *loop.Task
	ride   func() time.Duration // the least time between receives

	ramp    Ramp
	waiting []*ledger.Message
	oldest  time.Time // when the first of them began to wait
	alone   bool      // a write has failed, so they wait for no receive

	busy     busy
	refusals *refusals
}

// busy holds the outcomes whose rows were locked.
type busy struct {
	messages []*ledger.Message
	tries    int
	until    time.Time
}

// New returns the recorder of a route.
func New(route *loop.Route, held *ledger.Ledger, store Store, policy outcome.Policy, ride func() time.Duration) *Recorder {
	r := &Recorder{
		loop: route.Loop(), ledger: held, store: store, task: route.Task(Recording), ride: ride,
		After: func([]*ledger.Message, bool) loop.Cargo { return loop.Cargo{} },
	}
	r.refusals = newRefusals(r, route, policy)
	return r
}

// Add takes a message that has been settled.
func (r *Recorder) Add(m *ledger.Message) {
	if len(r.waiting) == 0 {
		r.oldest = r.loop.Now()
	}
	r.waiting = append(r.waiting, m)
}

// Turn writes the outcomes that cannot wait for a receive to take them along.
func (r *Recorder) Turn() {
	r.refusals.Turn()
	if len(r.busy.messages) > 0 && r.loop.Due(r.busy.until) {
		for _, m := range r.busy.messages {
			r.Add(m)
		}
		r.busy.messages = nil
	}
	if len(r.waiting) == 0 || !r.task.Ready() {
		return
	}
	if r.loop.Running.Err() == nil && !r.loop.Due(r.ramp.Due(len(r.waiting), r.oldest, r.ride())) {
		return
	}
	w := r.take()
	after := r.After(w.messages, false)
	r.task.Send(append(w.steps, after.Steps...), func(_ trip.Report, err error) {
		if after.Arrived(err); err == nil || !sieve.Suspect(err) {
			r.arrived(w, err)
			return
		}
		w.failed(err)
		r.refusals.add(w.messages)
		r.alone = false
		r.task.After(0)
	})
}

// Ride gives what goes ahead of a lease. It has no outcomes while trips fail, in case it is the lease that rolls them back.
func (r *Recorder) Ride(failing bool) loop.Cargo {
	w := new(write)
	if len(r.waiting) > 0 && !r.alone && !failing {
		w = r.take()
	}
	after := r.After(w.messages, true)
	return loop.Cargo{Steps: append(w.steps, after.Steps...), Then: func(err error) {
		if after.Arrived(err); len(w.messages) > 0 {
			r.arrived(w, err)
		}
	}}
}

func (r *Recorder) take() *write {
	n := min(len(r.waiting), MaxBatch)
	w := r.store.write(r.waiting[:n:n])
	r.waiting = append(make([]*ledger.Message, 0, len(r.waiting)), r.waiting[n:]...) // about as many will come again
	r.ramp.Written(r.loop.Now(), n)
	return w
}

func (r *Recorder) arrived(w *write, err error) {
	if r.alone = err != nil; err == nil {
		r.written(w, ledger.Stored)
		return
	}
	w.failed(err)
	for _, m := range w.messages {
		r.Add(m)
	}
}

// written takes in a write that has committed.
func (r *Recorder) written(w *write, fate ledger.Fate) {
	misses, wasBusy := w.misses(), len(r.busy.messages)
	ledger.NoteRows(w.read, w.states)
	for _, m := range w.messages {
		busy, miss := misses[m.ID]
		switch m.Account.Missed = miss; {
		case busy:
			m.Row.Place.Valid = false
			r.busy.messages = append(r.busy.messages, m)
		case miss && !m.InDoubt:
			r.loop.Log.Warn("qgen: lease lost; this attempt's outcome was not stored", "id", m.ID, "attempt", m.Attempt)
			r.ledger.Finish(m, ledger.Lost)
		default:
			r.ledger.Finish(m, fate)
		}
	}
	if r.busy.tries++; len(r.busy.messages)-wasBusy < len(w.messages) {
		r.busy.tries = 0
	}
	if wasBusy == 0 {
		r.busy.until = r.loop.Now().Add(busyWait.With(r.busy.tries, r.loop.Rand.Uint64()))
	}
}

// Probe is a write of no outcomes, which shows whether the table and the privileges fit.
func (r *Recorder) Probe() trip.Step {
	return trip.Call(r.store.Complete, statement.Complete{}, new([]statement.Miss))
}
