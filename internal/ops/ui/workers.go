package ui

import (
	"net/http"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/figures"
)

type workersView struct {
	Live []workerCard
	Lost []lostWorker
}

type workerCard struct {
	admin.Worker
	Serving []servingRow
}

type servingRow struct {
	figures.Serving
	Link     link
	Outdated bool // the queue has had a migration that the worker's code predates
}

type lostWorker struct {
	admin.Worker
	Unserved []link // its queues that no live worker has
}

func (s *server) workers(r *http.Request) (page, error) {
	queues, fleet, err := s.fleet(r.Context())
	byKey := map[queueKey]*admin.Queue{}
	for _, q := range queues {
		byKey[keyOf(q)] = q
	}
	var view workersView
	for _, w := range fleet.Live {
		card := workerCard{Worker: w}
		for _, serving := range w.Queues {
			key := queueKey{w.Namespace, serving.Queue}
			card.Serving = append(card.Serving, servingRow{serving, s.keepSpan(r, key), byKey[key] != nil && serving.Version < byKey[key].Version})
		}
		view.Live = append(view.Live, card)
	}
	for _, w := range fleet.Lost {
		lost := lostWorker{Worker: w}
		for _, serving := range w.Queues {
			if q := byKey[queueKey{w.Namespace, serving.Queue}]; q != nil && len(q.Serving(fleet.Live)) == 0 {
				lost.Unserved = append(lost.Unserved, s.keepSpan(r, keyOf(q)))
			}
		}
		view.Lost = append(view.Lost, lost)
	}
	return page{template: "workers", Title: "Workers", Live: true, Body: view}, err
}
