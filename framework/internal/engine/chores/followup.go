package chores

import (
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/pace"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// FollowUp is the option on_finish or on_failure. The statements that end messages add their follow-ups, and this wakes the queue that gets them.
type FollowUp struct {
	notify trip.Step
	task   *loop.Task
	owed   bool
}

// NewOnFinish returns the chore for on_finish. It also wakes the workflow whose children the messages may be.
func NewOnFinish(l *loop.Loop, held *ledger.Ledger, notify trip.Step) *FollowUp {
	return newFollowUp(l, held, notify, (*ledger.Message).Ends)
}

// NewOnFailure returns the chore for on_failure.
func NewOnFailure(l *loop.Loop, held *ledger.Ledger, notify trip.Step) *FollowUp {
	return newFollowUp(l, held, notify, func(m *ledger.Message) bool { return m.Outcome.Fails() })
}

func newFollowUp(l *loop.Loop, held *ledger.Ledger, notify trip.Step, has func(*ledger.Message) bool) *FollowUp {
	f := &FollowUp{notify: notify, task: l.Task(loop.Purpose{Name: "notify"})}
	held.OnLeave(func(m *ledger.Message, _ ledger.Fate) { f.owed = f.owed || has(m) })
	return f
}

// Turn sends a notification if one is owed, as often as a producer may.
func (f *FollowUp) Turn() {
	if f.owed && f.task.Ready() {
		f.owed = false
		f.task.After(pace.NotifyGap)
		f.task.Send([]trip.Step{f.notify}, func(trip.Report, error) {})
	}
}
