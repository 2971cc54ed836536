package steps

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// wakeGap is the least time between two looks at the children that have ended.
const wakeGap = 10 * time.Millisecond

// ParentSettings are what the part needs.
type ParentSettings struct {
	Loop    *loop.Loop
	Wake    statement.Func[int32, []statement.Woken]
	Orphans statement.Func[int64, []statement.Orphan]
	// Cancel cancels messages of another queue. It takes several round trips.
	Cancel func(ctx context.Context, queue string, ids []int64) error
	// Woken hears that runs may be due.
	Woken func()
	Poll  time.Duration
}

// Parents is the option children. It wakes the runs whose children have all ended, and cancels the children of cancelled runs.
type Parents struct {
	ParentSettings
	wake, cancel *loop.Task
	hinted       atomic.Bool
	soonest      time.Time
	after        int64 // the last child that this pass has cancelled
}

// NewParents returns the part.
func NewParents(s ParentSettings) *Parents {
	return &Parents{ParentSettings: s, wake: s.Loop.Task(loop.Purpose{Name: "waking parents"}), cancel: s.Loop.Task(loop.Purpose{Name: "cancelling children"})}
}

// Hint says that children may have ended. Any goroutine can call it.
func (p *Parents) Hint() {
	p.hinted.Store(true)
	p.Loop.Wake()
}

// Turn does both when they are due.
func (p *Parents) Turn() {
	if p.hinted.Load() && !p.wake.Busy() && p.Loop.Due(p.soonest) {
		p.wake.After(0)
	}
	if p.wake.Ready() {
		p.hinted.Store(false)
		var rows []statement.Woken
		p.wake.Send([]trip.Step{trip.Call(p.Wake, statement.WakePage, &rows)}, func(_ trip.Report, err error) {
			if err != nil {
				p.soonest = p.wake.At
			} else {
				p.woke(rows[0])
			}
		})
	}
	if p.cancel.Ready() {
		var orphans []statement.Orphan
		p.cancel.Do(p.cancelling(p.after, &orphans), func(trip.Report, error) {
			if p.after = 0; len(orphans) == statement.WakePage {
				p.after = orphans[len(orphans)-1].ID
			} else {
				p.cancel.After(p.Poll) // those that are running stay until they have stopped
			}
		})
	}
}

func (p *Parents) woke(w statement.Woken) {
	if p.soonest = p.Loop.Now().Add(wakeGap); w.Told > 0 {
		p.Woken()
	}
	switch {
	case w.Taken == statement.WakePage && w.Told > 0:
	case w.Taken == statement.WakePage || w.Busy > 0:
		p.wake.After(wakeGap)
	default:
		p.wake.After(p.Poll)
	}
}

func (p *Parents) cancelling(after int64, orphans *[]statement.Orphan) func(context.Context, *trip.Kind) (trip.Report, error) {
	return func(ctx context.Context, kind *trip.Kind) (trip.Report, error) {
		report, err := p.Loop.Host.Run(ctx, kind, trip.Call(p.Orphans, after, orphans))
		if err != nil {
			return report, err
		}
		byQueue := map[string][]int64{}
		for _, o := range *orphans {
			byQueue[o.Queue] = append(byQueue[o.Queue], o.ID)
		}
		for _, queue := range slices.Sorted(maps.Keys(byQueue)) {
			err = errors.Join(err, p.Cancel(ctx, queue, byQueue[queue]))
		}
		return report, err
	}
}
