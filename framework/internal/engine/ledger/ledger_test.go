package ledger_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/outcome"
)

func TestCountsFollowEveryChange(t *testing.T) {
	looptest.Seeds(t, 20, func(t *testing.T, w *looptest.World) {
		held, added, finished := ledger.New(1, time.Second), int64(0), int64(0)
		held.OnLeave(func(*ledger.Message, ledger.Fate) { finished++ })
		for range 1000 {
			if len(held.All()) == 0 || w.OneIn(4) {
				added++
				w.Leased(held, added, time.Second)
			}
			switch m := held.All()[w.IntN(len(held.All()))]; {
			case m.State() == ledger.Recording, m.State() == ledger.Claiming && w.OneIn(3):
				held.Finish(m, ledger.Stored)
			case m.State() == ledger.Running || w.OneIn(5):
				held.Settle(m, outcome.Release)
			case m.State() == ledger.Leased:
				held.Seat(slices.DeleteFunc(slices.Clone(held.All()), func(other *ledger.Message) bool { return other.State() != ledger.Leased })...)
			case m.State() == ledger.Waiting:
				held.Move(m.Call(), []ledger.State{ledger.Claiming, ledger.Running}[w.IntN(2)])
			default:
				held.Move(m.Call(), ledger.Waiting)
			}
			counts, calls := map[ledger.State]int{}, map[*ledger.Call]int{}
			for _, m := range held.All() {
				if counts[m.State()]++; m.Call() != nil {
					calls[m.Call()]++
				}
			}
			for state := ledger.Leased; state <= ledger.Recording; state++ {
				if held.Count(state) != counts[state] {
					t.Fatalf("it counts %d messages as %s, and has %d", held.Count(state), state, counts[state])
				}
			}
			for call, n := range calls {
				if call.Len() != n || len(call.Messages()) != n {
					t.Fatalf("a call of %d messages lists %d", n, len(call.Messages()))
				}
			}
			if held.Slots() != len(calls) || held.RecordingIn(0) != counts[ledger.Recording] || int(added-finished) != len(held.All()) {
				t.Fatalf("it has %d slots taken by %d calls", held.Slots(), len(calls))
			}
		}
	})
}

func TestIllegalChangeIsRefused(t *testing.T) {
	for name, change := range map[string]func(*ledger.Ledger, *ledger.Message){
		"a second start": func(l *ledger.Ledger, m *ledger.Message) {
			l.Move(l.Seat(m), ledger.Running)
			l.Move(m.Call(), ledger.Running)
		},
		"a second outcome":     func(l *ledger.Ledger, m *ledger.Message) { l.Settle(m, outcome.Release); l.Settle(m, outcome.Release) },
		"a slot after its end": func(l *ledger.Ledger, m *ledger.Message) { l.Settle(m, outcome.Release); l.Seat(m) },
		"leaving with nothing": func(l *ledger.Ledger, m *ledger.Message) { l.Finish(m, ledger.Stored) },
	} {
		t.Run(name, func(t *testing.T) {
			defer func() {
				if cause := fmt.Sprint(recover()); !strings.Contains(cause, "cannot become") {
					t.Errorf("it gave %s", cause)
				}
			}()
			held := ledger.New(1, time.Second)
			change(held, looptest.New(t, 0).Leased(held, 1, time.Second))
		})
	}
}

func TestNewAttemptStopsTheEarlierOne(t *testing.T) {
	w, held := looptest.New(t, 0), ledger.New(1, time.Second)
	earlier := w.Leased(held, 1, time.Second)
	call := held.Seat(earlier)
	call.Context.Begin(context.Background(), w.Now(), 0)
	held.Move(call, ledger.Running)
	later := w.Leased(held, 1, time.Second)
	if !earlier.Lease.Lost || call.Context.Err() == nil || !held.Safe(later, w.Now()) {
		t.Error("the earlier attempt goes on")
	}
	held.Settle(earlier, outcome.Release)
	if held.Finish(earlier, ledger.Lost); held.Find(1) != later {
		t.Error("the later attempt left with the earlier")
	}
}
