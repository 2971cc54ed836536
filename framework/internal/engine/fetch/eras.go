package fetch

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// eraLength is the time between looks at the producers, while an ordered queue is drawn from.
const eraLength = 200 * time.Millisecond

// eras tells when no message can appear any more with a lower id than those that have been seen.
// An era ends with a look at the producers, and is closed once all of those have ended.
type eras struct {
	writers statement.Func[struct{}, []string]
	task    *loop.Task
	wanted  bool

	present, closed int
	ending          int      // the era that waits to be closed, or zero
	open            []string // its producers
}

// Turn looks at the producers.
func (e *eras) Turn() {
	if !e.wanted || !e.task.Ready() {
		return
	}
	ended := e.present
	e.present, e.wanted = e.present+1, false
	var open []string
	e.task.Send([]trip.Step{trip.Call(e.writers, struct{}{}, &open)}, func(_ trip.Report, err error) {
		// A prepared transaction has no name, and could be any of them.
		if e.task.After(eraLength); err != nil || slices.ContainsFunc(open, func(w string) bool { return w == "" || slices.Contains(e.open, w) }) {
			return
		}
		if e.closed, e.ending, e.open = e.ending, ended, open; len(open) == 0 {
			e.closed = ended
		}
	})
}
