package ui

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/display"
)

type overview struct {
	Summary   string
	Spans     []link
	Charts    []chart
	Queues    []queueRow
	Troubled  []health
	Estimated bool
}

type queueRow struct {
	health
	Throughput string
}

// fleet reads the queues and the workers. Only the latter fails in a database that is not migrated.
func (s *server) fleet(ctx context.Context) ([]*admin.Queue, []admin.Worker, error) {
	queues, err := admin.Queues(ctx, s.db)
	if err != nil {
		return nil, nil, err
	}
	workers, err := admin.Workers(ctx, s.db)
	return queues, workers, err
}

func (s *server) overview(r *http.Request) (page, error) {
	soon, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	queues, workers, err := s.fleet(r.Context())
	if err != nil {
		return page{}, err
	}
	if len(queues) == 0 {
		return page{template: "no-queues", Title: "No queues yet", Live: true}, nil
	}
	sp, links := spanOf(r, s.root())
	awaitActivities := s.askActivities(queues, sp)
	var standings []func(context.Context) result[standing]
	for _, q := range queues {
		standings = append(standings, s.askStanding(q))
	}

	view, done := overview{Spans: links}, awaitActivities(soon)
	totals, complete := map[admin.State]admin.Count{}, true
	for i, q := range queues {
		read := standings[i](soon)
		row := queueRow{health: s.examine(q, read, workers)}
		if rate := done.queues[keyOf(q)].rate(sp); rate > 0 {
			row.Throughput = perSecond(rate)
		}
		for state, c := range row.Counts {
			totals[state] = sum(totals[state], c)
		}
		complete = complete && (read.known || read.err != nil)
		view.Queues, view.Estimated = append(view.Queues, row), view.Estimated || row.Estimated
		if len(row.Problems) > 0 {
			view.Troubled = append(view.Troubled, row.health)
		}
	}
	if complete {
		s.backlog.record(queueKey{}, time.Now(), totals)
	}
	slices.SortStableFunc(view.Troubled, worstFirst)
	view.Charts = s.charts(queueKey{}, sp, done)
	view.Summary = display.Many(int64(len(queues)), "queue") + " · " + display.Many(int64(len(workers)), "worker")
	if complete && len(view.Troubled) == 0 {
		view.Summary += " · nothing is stuck"
	}
	return page{template: "overview", Title: "Queues", Live: true, Body: view}, nil
}
