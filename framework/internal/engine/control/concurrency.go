package control

import (
	"cmp"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
)

// ConcurrencySettings are what it takes to follow a queue's concurrency.
type ConcurrencySettings struct {
	Loop    *loop.Loop
	Version Version
	Poll    time.Duration
	// Usual applies while none is stored.
	Usual int
	// Full reports whether the queue has no slot free, and Changed hears of each new concurrency.
	Full    func() bool
	Changed func(handlers int)
}

// Concurrency follows the concurrency that an operator has stored. That comes with the queue's
// row, after each lease and each notification. A queue that is full makes no lease, and so looks for itself.
type Concurrency struct {
	ConcurrencySettings
	task   *loop.Task
	stored int
	// Reads are numbered as they set out, so that a slow one does not undo a later one.
	sent, heard int
	heardAt     time.Time
}

// NewConcurrency returns the part.
func NewConcurrency(s ConcurrencySettings) *Concurrency {
	return &Concurrency{ConcurrencySettings: s, task: s.Loop.Task(loop.Purpose{Name: "looking for a change of concurrency", Silent: true})}
}

// Handlers is the concurrency in force.
func (c *Concurrency) Handlers() int { return cmp.Or(c.stored, c.Usual) }

// Reading is called as a trip sets out to read the queue's row. It returns what takes the row in.
func (c *Concurrency) Reading() func([]gen.QueueVersionRow) {
	c.sent++
	number := c.sent
	return func(rows []gen.QueueVersionRow) {
		if c.heardAt = c.Loop.Now(); len(rows) == 0 || number < c.heard {
			return
		}
		was := c.Handlers()
		if c.heard, c.stored = number, int(rows[0].Concurrency); c.Handlers() != was {
			c.Loop.Log.Info("qgen: the queue's concurrency has changed", "from", was, "to", c.Handlers())
			c.Changed(c.Handlers())
		}
	}
}

// Turn reads the row of a queue that has been full for a poll's interval.
func (c *Concurrency) Turn() {
	if !c.Full() || !c.Loop.Due(c.heardAt.Add(c.Poll)) || !c.task.Ready() {
		return
	}
	var rows []gen.QueueVersionRow
	read := c.Reading()
	c.task.Send([]trip.Step{c.Version(&rows)}, func(_ trip.Report, err error) {
		if err == nil {
			read(rows)
		}
	})
}
