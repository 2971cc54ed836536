package control_test

import (
	"context"
	"fmt"
	"regexp"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/control"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
)

func TestDrainInterruptsAtThreeQuartersAndThenLeaves(t *testing.T) {
	looptest.Seeds(t, 10, func(t *testing.T, w *looptest.World) {
		l, p, stop := w.Loop()
		held, timeout := ledger.New(1, time.Hour), time.Second+w.Within(time.Minute)
		drain := control.NewDrain(l, held, timeout)
		l.Add(drain)
		call := held.Seat(w.Leased(held, 7, time.Hour))
		call.Context.Begin(context.Background(), w.Now(), 0)
		held.Move(call, ledger.Running)
		held.Settle(w.Leased(held, 8, time.Hour), outcome.Release)
		w.Run(time.Hour)
		stop()
		began := w.Now()
		w.Until(time.Hour, func() bool { return call.Context.Err() != nil })
		interrupted := w.Now().Sub(began)
		w.Until(time.Hour, func() bool { return p.Over })
		if left := w.Now().Sub(began); (interrupted-timeout*3/4).Abs() > time.Millisecond || (left-timeout).Abs() > time.Millisecond {
			t.Errorf("of %s, it interrupted after %s and left after %s", timeout, interrupted, left)
		}
		if undone := fmt.Sprint(drain.Undone("q")); !regexp.MustCompile(`(?s)still running.*\[7\].*not be stored.*\[8\]`).MatchString(undone) {
			t.Errorf("it says %s", undone)
		}
	})
}

func TestPermitFollowsTheQueuesRow(t *testing.T) {
	looptest.Seeds(t, 10, func(t *testing.T, w *looptest.World) {
		l, _, _ := w.Loop()
		var row []gen.QueueVersionRow
		version := func(rows *[]gen.QueueVersionRow) trip.Step {
			return func(context.Context, statement.DB) error {
				*rows = row
				return nil
			}
		}
		p := control.Permit{Pause: control.NewPause(l, version, time.Second), Drain: control.NewDrain(l, nil, 0), Schema: &control.Schema{
			Loop: l, Generated: 2, Version: version, Format: func(*int32) trip.Step { return looptest.Nothing }, Probe: func() (*trip.Kind, []trip.Step) { return new(trip.Kind), nil },
		}}
		l.Add(p.Schema, p.Pause)
		for range 20 {
			row = [][]gen.QueueVersionRow{nil, {{Version: 1}}, {{Version: 3, OldestVersion: 3}}, {{Version: 2, Paused: true}}}[w.IntN(4)]
			step, confirmed := p.Confirm()
			if err := step(t.Context(), nil); err != nil || confirmed() {
				t.Fatalf("a lease stands with the row %+v", row)
			}
			if w.Run(w.Within(3 * time.Second)); p.Open() {
				t.Fatalf("it opened with the row %+v", row)
			}
			row = []gen.QueueVersionRow{{Version: 3, OldestVersion: 2}}
			if !w.Until(1100*time.Millisecond, p.Open) {
				t.Fatal("it stays closed")
			}
		}
		row[0].Paused = true
		p.Pause.Notified()
		if !w.Until(10*time.Millisecond, p.Pause.Paused) {
			t.Error("a notification did not bring the pause")
		}
	})
}
