// Package control knows whether a queue may be worked: not while it is paused,
// while the database does not fit the code, or once the worker is stopping.
package control

import (
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
)

// Version reads the queue's row in qgen.queues, if it has one.
type Version func(*[]gen.QueueVersionRow) trip.Step

// Permit puts the three together.
type Permit struct {
	Schema *Schema
	Pause  *Pause
	Drain  *Drain
}

// Open reports whether messages may start.
func (p Permit) Open() bool {
	return !p.Drain.Stopping() && p.Schema.Unfit() == nil && !p.Pause.Paused()
}

// Confirm gives a step to follow a lease, and what then says whether its messages may run.
func (p Permit) Confirm() (trip.Step, func() bool) {
	rows, read := new([]gen.QueueVersionRow), p.Pause.Reading()
	return p.Schema.Version(rows), func() bool {
		read(*rows)
		if unfit := p.Schema.compare(*rows); unfit != nil {
			p.Schema.note(unfit)
		} else if (*rows)[0].Paused {
			p.Pause.note(true)
		}
		return p.Open()
	}
}
