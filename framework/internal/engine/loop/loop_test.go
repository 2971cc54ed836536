package loop_test

import (
	"context"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

type turn func()

func (t turn) Turn() { t() }

func TestLoopSleepsUntilTheEarliestTimeAskedFor(t *testing.T) {
	looptest.Seeds(t, 10, func(t *testing.T, w *looptest.World) {
		l, _, _ := w.Loop()
		turns, fired := 0, 0
		l.Add(turn(func() { turns++ }))
		for range 20 {
			at := w.Now().Add(w.Within(time.Minute))
			l.Add(turn(func() {
				if !at.IsZero() && l.Due(at) {
					if late := l.Now().Sub(at); late > time.Millisecond {
						t.Errorf("a part had its turn %s late", late)
					}
					at, fired = time.Time{}, fired+1
				}
			}))
		}
		if w.Run(2 * time.Minute); fired != 20 || turns > 21 {
			t.Errorf("%d parts fired in %d turns", fired, turns)
		}
	})
}

func TestTaskBacksOffWhileItFails(t *testing.T) {
	looptest.Seeds(t, 10, func(t *testing.T, w *looptest.World) {
		l, _, _ := w.Loop()
		task, mended, failures, passed := l.Task(loop.Purpose{}), w.Now().Add(10*time.Second), 0, false
		step := func(context.Context, statement.DB) error {
			if passed = w.Now().After(mended); !passed {
				failures++
				return looptest.ErrSilence
			}
			return nil
		}
		l.Add(turn(func() {
			if !passed && task.Ready() {
				task.Send([]trip.Step{step}, func(trip.Report, error) {})
			}
		}))
		if !w.Until(10600*time.Millisecond, func() bool { return passed }) || failures < 20 || failures > 32 {
			t.Errorf("after %d failures, passed is %t", failures, passed)
		}
	})
}

func TestStalledRoutesTakeTurnsAndHoldUpNoOther(t *testing.T) {
	looptest.Seeds(t, 10, func(t *testing.T, w *looptest.World) {
		l, p, _ := w.Loop()
		stalling, most, healthy := 0, 0, 0
		for _, route := range l.Routes(nil, nil, nil, nil) {
			task := route.Task(loop.Purpose{})
			step := func(context.Context, statement.DB) error {
				if route.Number == 0 {
					healthy++
					return nil
				}
				if route.Failing() {
					stalling++
					defer func() { stalling-- }()
				}
				most = max(most, stalling)
				p.Sleep(time.Second)
				return context.DeadlineExceeded
			}
			l.Add(turn(func() {
				if task.Ready() {
					task.Send([]trip.Step{step}, func(trip.Report, error) {})
				}
			}))
		}
		if w.Run(5 * time.Second); most != 1 || healthy < 1000 {
			t.Errorf("%d stalled trips ran at once, beside %d healthy ones in all", most, healthy)
		}
	})
}

func TestLoopAnswersAlsoOnceItHasEnded(t *testing.T) {
	l := loop.New(t.Context(), nil, nil, nil)
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		l.Run()
	}()
	if _, err := loop.Ask(t.Context(), l, func() bool { l.End(); return true }); err != nil {
		t.Fatal(err)
	}
	<-ended
	if got, err := loop.Ask(t.Context(), l, func() int { return 7 }); got != 7 || err != nil {
		t.Errorf("it answered %d, %v", got, err)
	}
}
