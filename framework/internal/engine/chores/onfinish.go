package chores

import (
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/pace"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// OnFinish is the option on_finish. The statements that end messages add their follow-ups, and this wakes the queue that gets them.
type OnFinish struct {
	notify trip.Step
	task   *loop.Task
	owed   bool
}

// NewOnFinish returns the chore.
func NewOnFinish(l *loop.Loop, held *ledger.Ledger, notify trip.Step) *OnFinish {
	f := &OnFinish{notify: notify, task: l.Task(loop.Purpose{Name: "notify"})}
	held.OnLeave(func(m *ledger.Message, _ ledger.Fate) { f.owed = f.owed || m.Ends() })
	return f
}

// Turn sends a notification if one is owed, as often as a producer may.
func (f *OnFinish) Turn() {
	if f.owed && f.task.Ready() {
		f.owed = false
		f.task.After(pace.NotifyGap)
		f.task.Send([]trip.Step{f.notify}, func(trip.Report, error) {})
	}
}
