package ui

import (
	"context"
	"fmt"
	"net/http"

	"github.com/qgen-go/qgen/internal/store/figures"
)

type runtimeView struct {
	Spans []link
	Rows  []runtimeRow
	Gap   string
}

type runtimeRow struct {
	link
	figures.Counts
	Wave                                int // the widest that a worker has now
	Empty, Lease, Claim, Handle, Record string
	Shares                              []share
}

// share is a stage's part of a bar that is 100 wide.
type share struct {
	Stage        string
	Start, Width float64
}

func (s *server) runtime(r *http.Request) (page, error) {
	soon, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	queues, fleet, err := s.fleet(r.Context())
	if err != nil {
		return page{}, err
	}
	sp, links := spanOf(r, s.root()+"runtime")
	done := s.askActivities(queues, sp)(soon)
	view := runtimeView{Spans: links, Gap: done.gap}
	for _, q := range queues {
		c := done.queues[keyOf(q)].sum(steps)
		if c == (figures.Counts{}) {
			continue
		}
		row := runtimeRow{
			link: s.keepSpan(r, keyOf(q)), Counts: c, Shares: shares(c),
			Empty: fmt.Sprintf("%.0f%%", 100*float64(c.EmptyReceives)/float64(max(c.Receives, 1))),
			Lease: mean(c.LeaseSeconds, c.Receives), Claim: mean(c.ClaimSeconds, c.Claims),
			Handle: mean(c.HandleSeconds, c.Calls), Record: mean(c.RecordSeconds, c.Records),
		}
		for _, serving := range q.Serving(fleet.Live) {
			row.Wave = max(row.Wave, serving.Wave)
		}
		view.Rows = append(view.Rows, row)
	}
	return page{template: "runtime", Title: "Runtime", Live: true, Body: view}, nil
}

func shares(c figures.Counts) []share {
	total := c.LeaseSeconds + c.ClaimSeconds + c.HandleSeconds + c.RecordSeconds
	if total == 0 {
		return nil
	}
	parts := []share{{"lease", 0, c.LeaseSeconds}, {"claim", 0, c.ClaimSeconds}, {"handle", 0, c.HandleSeconds}, {"record", 0, c.RecordSeconds}}
	start := 0.0
	for i := range parts {
		parts[i].Start, parts[i].Width = start, 100*parts[i].Width/total
		start += parts[i].Width
	}
	return parts
}
