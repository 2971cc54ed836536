package chores

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
)

const (
	// groupGap is the least time between two looks at groups whose members are finishing.
	groupGap = 50 * time.Millisecond
	// GroupPage is how many sealed groups are looked at in a second besides.
	GroupPage = 500
)

// ErrNotRestorable is for a group whose completion cannot be enqueued. It holds up no other.
var ErrNotRestorable = errors.New("its completion cannot be enqueued")

// GroupStore is the statements for a queue's groups.
type GroupStore struct {
	// SealedAmong picks the sealed ones of some groups, and SealedAfter lists a page of them.
	SealedAmong statement.Func[[]int64, []int64]
	SealedAfter statement.Func[int64, []int64]
	// Spent picks those that have no member left.
	Spent statement.Func[[]int64, []int64]
	// Complete deletes a group and enqueues its completion, unless another worker has. It takes several round trips.
	Complete func(group int64) trip.Step
}

// Groups is the option groups.
//
// Members are looked for after their ends are committed, so whichever worker
// commits last finds none. The pages are for a group that is sealed after
// that, or whose last worker died in between.
type Groups struct {
	store      GroupStore
	host       loop.Host
	look, page *loop.Task
	touched    map[int64]bool // groups of which a member has finished since the last look
	after      int64
	spending   trip.Kind // of the looks for members
}

// NewGroups returns the chore. Its queue has no shards.
func NewGroups(l *loop.Loop, held *ledger.Ledger, store GroupStore) *Groups {
	g := &Groups{
		store: store, host: l.Host, touched: map[int64]bool{}, spending: trip.Kind{Lane: trip.Prompt},
		look: l.Task(loop.Purpose{Name: "completing groups", Silent: true}), page: l.Task(loop.Purpose{Name: "completing groups"}),
	}
	held.OnLeave(func(m *ledger.Message, _ ledger.Fate) {
		if m.Row.Group != 0 && m.Ends() {
			g.touched[m.Row.Group] = true
		}
	})
	return g
}

// Turn completes the groups that have no member left.
func (g *Groups) Turn() {
	if len(g.touched) > 0 && g.look.Ready() {
		sealed := new([]int64)
		step := trip.Call(g.store.SealedAmong, slices.Sorted(maps.Keys(g.touched)), sealed)
		clear(g.touched)
		g.look.Do(g.complete(step, sealed), func(trip.Report, error) { g.look.After(groupGap) })
	}
	if g.page.Ready() {
		sealed := new([]int64)
		g.page.Do(g.complete(trip.Call(g.store.SealedAfter, g.after, sealed), sealed), func(trip.Report, error) {
			g.page.After(time.Second)
			if g.after = 0; len(*sealed) == GroupPage {
				g.after = (*sealed)[GroupPage-1]
			}
		})
	}
}

// complete completes those that it can of the sealed groups that a step finds. Only that waits
// behind the receives, or a busy worker would complete one group for each round of those.
func (g *Groups) complete(find trip.Step, sealed *[]int64) func(context.Context, *trip.Kind) (trip.Report, error) {
	return func(ctx context.Context, kind *trip.Kind) (report trip.Report, err error) {
		if report, err = g.host.Run(ctx, kind, find); err != nil || len(*sealed) == 0 {
			return report, err
		}
		// Only now, when no member can join any more, does it mean something that none is left.
		var spent []int64
		if report, err = g.host.Run(ctx, &g.spending, trip.Call(g.store.Spent, *sealed, &spent)); err != nil {
			return report, err
		}
		for _, group := range spent {
			// Each has a kind of its own, or a locked table would earn them ever longer on their connection.
			if failed := g.host.Transact(ctx, &trip.Kind{Lane: trip.Prompt}, g.store.Complete(group)); failed != nil {
				if err = fmt.Errorf("group %d: %w", group, failed); sqlstate.Code(failed) == "" && !errors.Is(failed, ErrNotRestorable) {
					break
				}
			}
		}
		return report, err
	}
}
