package ui

import (
	"context"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/prose"
)

const (
	countBudget = 300 * time.Millisecond
	mostGroups  = 8
)

type searchKey struct {
	queueKey
	search string
}

// breakdown is how many messages match a search, and what they failed of.
type breakdown struct {
	matching string // empty if the search is only a state, whose tab has its count
	errors   admin.ErrorGroups
}

func (s *server) askBreakdown(q *admin.Queue, asked search, f admin.Filter) func(context.Context) result[breakdown] {
	asked.Span = ""
	return s.breakdowns.ask(searchKey{keyOf(q), asked.at("")}, func(ctx context.Context) (b breakdown, err error) {
		if asked.narrowed() {
			n, whole, err := q.Count(ctx, f, countBudget)
			if err != nil {
				return b, err
			}
			if b.matching = prose.Many(n, "matching message"); !whole {
				b.matching = "At least " + b.matching
			}
		}
		failing := f
		failing.States = slices.DeleteFunc([]admin.State{admin.Dead, admin.Unknown, admin.Delayed, admin.Ready}, func(state admin.State) bool {
			return asked.State != "" && state != asked.State
		})
		if len(f.IDs) == 0 {
			b.errors, err = q.ErrorGroups(ctx, failing)
		}
		return b, err
	})
}

type breakdownView struct {
	Matching string
	Groups   []groupRow
	More     int64 // groups that are not shown
	Sample   int64 // how many of each state were looked at, if that was not all
}

type groupRow struct {
	admin.ErrorGroup
	URL     string
	Actions []link
}

func (s *server) showBreakdown(b breakdown, address string, asked search) breakdownView {
	groups := b.errors.Groups
	view := breakdownView{Matching: b.matching, More: int64(max(len(groups)-mostGroups, 0))}
	if b.errors.Partial {
		view.Sample = admin.ErrorSample
	}
	for _, g := range groups[:min(len(groups), mostGroups)] {
		alike := asked
		alike.State, alike.Like = g.State, g.Pattern
		view.Groups = append(view.Groups, groupRow{g, alike.at(address) + "#messages", s.confirmLinks(address, alike, &asked)})
	}
	return view
}
