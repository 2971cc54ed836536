package ui

import (
	"context"
	"fmt"
	"net/http"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/figures"
)

type workerCard struct {
	admin.Worker
	Serving []servingRow
}

type servingRow struct {
	figures.Serving
	Link     link
	Outdated bool // the queue has had a migration that the worker's code predates
}

func (s *server) workers(r *http.Request) (page, error) {
	queues, workers, err := s.fleet(r.Context())
	versions := map[queueKey]int{}
	for _, q := range queues {
		versions[keyOf(q)] = q.Version
	}
	cards := make([]workerCard, len(workers))
	for i, w := range workers {
		cards[i].Worker = w
		for _, serving := range w.Queues {
			key := queueKey{w.Namespace, serving.Queue}
			cards[i].Serving = append(cards[i].Serving, servingRow{serving, s.queueLink(key), serving.Version < versions[key]})
		}
	}
	return page{template: "workers", Title: "Workers", Live: true, Body: cards}, err
}

const mostSchedules = 500

type scheduleList struct {
	Rows []scheduleRow
	More bool
}

type scheduleRow struct {
	admin.Schedule
	Link link
}

// Withheld reports whether the role may not read the schedule's message.
func (r scheduleRow) Withheld() bool { return r.Message == nil }

func (s *server) schedules(r *http.Request) (page, error) {
	schedules, err := admin.Schedules(r.Context(), s.db, mostSchedules+1)
	view := scheduleList{More: len(schedules) > mostSchedules}
	for _, schedule := range schedules[:min(len(schedules), mostSchedules)] {
		view.Rows = append(view.Rows, scheduleRow{schedule, s.queueLink(queueKey{schedule.Namespace, schedule.Queue})})
	}
	return page{template: "schedules", Title: "Schedules", Live: true, Body: view}, err
}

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
	queues, workers, err := s.fleet(r.Context())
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
			link: s.queueLink(keyOf(q)), Counts: c, Shares: shares(c),
			Empty: fmt.Sprintf("%.0f%%", 100*float64(c.EmptyReceives)/float64(max(c.Receives, 1))),
			Lease: mean(c.LeaseSeconds, c.Receives), Claim: mean(c.ClaimSeconds, c.Claims),
			Handle: mean(c.HandleSeconds, c.Calls), Record: mean(c.RecordSeconds, c.Records),
		}
		for _, serving := range q.Serving(workers) {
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
