package control

import (
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
)

// lookAgain is when a second look follows a notification, which can overtake the reply to a lease.
const lookAgain = 200 * time.Millisecond

// Pause follows what operators ask. A notification brings a pause or a cancellation at
// once. Without one, the next lease finds a pause, and the next renewal a cancellation.
type Pause struct {
	// Looking is called with each look, and Resumed when the queue is.
	Looking, Resumed func()
	// Reading is called as any trip sets out to read the queue's row, and what it returns is given the row.
	Reading func() func([]gen.QueueVersionRow)

	loop     *loop.Loop
	version  Version
	poll     time.Duration
	task     *loop.Task
	paused   atomic.Bool
	notified atomic.Bool
	looks    int // that a notification still calls for
}

// NewPause returns the part, which polls at the given interval while the queue is paused.
func NewPause(l *loop.Loop, version Version, poll time.Duration) *Pause {
	return &Pause{
		loop: l, version: version, poll: poll, task: l.Task(loop.Purpose{Name: "looking for a pause"}), Looking: func() {}, Resumed: func() {},
		Reading: func() func([]gen.QueueVersionRow) { return func([]gen.QueueVersionRow) {} },
	}
}

// Paused can be called from any goroutine.
func (p *Pause) Paused() bool { return p.paused.Load() }

// Notified says that an operator has asked for something. Any goroutine can call it.
func (p *Pause) Notified() {
	p.notified.Store(true)
	p.loop.Wake()
}

// Turn looks for what has been asked, and keeps looking while the queue is paused.
func (p *Pause) Turn() {
	if p.notified.Load() && p.notified.Swap(false) {
		p.looks = 2
		p.task.After(0)
	}
	if p.looks == 0 && !p.Paused() || !p.task.Ready() {
		return
	}
	if p.looks = max(p.looks-1, 0); p.looks > 0 {
		p.task.After(lookAgain)
	} else {
		p.task.After(p.poll)
	}
	var rows []gen.QueueVersionRow
	read := p.Reading()
	p.task.Send([]trip.Step{p.version(&rows)}, func(_ trip.Report, err error) {
		if err == nil {
			read(rows)
			p.note(len(rows) > 0 && rows[0].Paused)
		}
	})
	p.Looking()
}

func (p *Pause) note(paused bool) {
	switch was := p.paused.Swap(paused); {
	case paused && !was:
		p.loop.Log.Info("qgen: the queue is paused")
	case was && !paused:
		p.loop.Log.Info("qgen: the queue is resumed")
		p.Resumed()
	}
}
