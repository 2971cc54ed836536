package ui

import (
	"context"
	"net/http"
	"slices"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/health"
	"github.com/qgen-go/qgen/internal/text/prose"
)

type overview struct {
	Summary   string
	Spans     []link
	Charts    []chart
	Queues    []queueRow
	Troubled  []standing
	Estimated bool
}

type queueRow struct {
	standing
	Throughput string
}

type cell struct {
	admin.Count
	State admin.State
}

// Cells are the counts that the table has columns for.
func (r queueRow) Cells() (cells []cell) {
	for _, state := range []admin.State{admin.Ready, admin.Running, admin.Delayed, admin.Blocked, admin.Dead, admin.Unknown} {
		cells = append(cells, cell{r.Count(state), state})
	}
	return cells
}

// fleet reads the queues and the workers. Only the latter fails in a database that is not migrated.
func (s *server) fleet(ctx context.Context) ([]*admin.Queue, health.Fleet, error) {
	queues, err := admin.Queues(ctx, s.db)
	if err != nil {
		return nil, health.Fleet{}, err
	}
	fleet, err := health.Muster(ctx, s.db)
	return queues, fleet, err
}

func (s *server) overview(r *http.Request) (page, error) {
	soon, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	queues, fleet, err := s.fleet(r.Context())
	if err != nil {
		return page{}, err
	}
	if len(queues) == 0 {
		return page{template: "no-queues", Title: "No queues yet", Live: true}, nil
	}
	sp, links := spanOf(r, s.root())
	awaitPast, awaitPresent := s.askActivities(queues, sp), s.askActivities(queues, spans[0])
	var evidence []func(context.Context) result[health.Evidence]
	for _, q := range queues {
		evidence = append(evidence, s.askEvidence(q, fleet))
	}

	view, now := overview{Spans: links}, present{activities: awaitPresent(soon), counted: true}
	for i, q := range queues {
		row := queueRow{standing: s.examine(q, evidence[i](soon), fleet, r.FormValue("span"))}
		if rate := now.queues[keyOf(q)].rate(); rate > 0 {
			row.Throughput = perSecond(rate)
		}
		now.waiting, now.counted = sum(now.waiting, row.waiting()), now.counted && row.Known
		view.Queues, view.Estimated = append(view.Queues, row), view.Estimated || row.Estimated
		if len(row.Problems) > 0 {
			view.Troubled = append(view.Troubled, row.standing)
		}
	}
	slices.SortStableFunc(view.Troubled, func(a, b standing) int { return worstFirst(a.Problems[0], b.Problems[0]) })
	view.Charts = charts(awaitPast(soon), now)
	view.Summary = prose.Many(int64(len(queues)), "queue") + " · " + prose.Many(int64(len(fleet.Live)), "worker")
	if now.counted && len(view.Troubled) == 0 {
		view.Summary += " · nothing is stuck"
	}
	return page{template: "overview", Title: "Queues", Live: true, Body: view}, nil
}
