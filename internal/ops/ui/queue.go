package ui

import (
	"context"
	"net/http"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/health"
)

type queueView struct {
	standing
	Queue      *admin.Queue
	Limit      string // its rate, in words
	Spans      []link
	Charts     []chart
	Tabs       []tab
	Tasks      []link
	EnqueueURL string
	List       listView
	Keys       keysView
}

type tab struct {
	link
	State admin.State
	Count admin.Count
}

func (s *server) queue(r *http.Request) (page, error) {
	soon, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	q, err := s.open(r)
	if err != nil {
		return page{}, err
	}
	query, address := r.URL.Query(), s.queueLink(keyOf(q)).URL
	asked := searchOf(query)
	if query.Has("field") {
		asked, err = asked.with(q, query.Get("field"), admin.Op(query.Get("op")), query.Get("value"))
		return page{redirect: asked.at(address) + "#messages"}, err
	}
	fleet, err := health.Muster(r.Context(), s.db)
	if err != nil {
		return page{}, err
	}
	sp, links := spanOf(r, address)
	only := []*admin.Queue{q}
	awaitEvidence, awaitPast, awaitPresent := s.askEvidence(q, fleet), s.askActivities(only, sp), s.askActivities(only, spans[0])
	awaitKeys := s.askKeys(q)

	view, status := queueView{Queue: q, Spans: links, Tasks: s.tasks.running(keyOf(q), address), EnqueueURL: asked.at(address + "/enqueue")}, http.StatusOK
	if view.List, err = s.list(soon, r, q); refused(err) {
		view.List.Refusal, status = err.Error(), http.StatusBadRequest
	} else if err != nil {
		return page{}, err
	}
	view.standing = s.examine(q, awaitEvidence(soon), fleet, asked.Span)
	view.Charts = charts(awaitPast(soon), present{awaitPresent(soon), view.waiting(), view.Known})
	view.Keys = showKeys(q, awaitKeys(soon), address)
	view.Tabs = tabs(q, view.standing, asked)
	if view.Known {
		view.Limit = describeRate(q, view.Rate)
	}
	return page{template: "queue", status: status, Title: view.Text, Live: true, Body: view}, nil
}

// tabs leaves out the states that the queue's messages cannot be in.
func tabs(q *admin.Queue, h standing, asked search) []tab {
	impossible := map[admin.State]bool{
		admin.Blocked: !q.Parks(), admin.Done: !q.Has("retain"), admin.Unknown: q.Options["delivery"] != "at_most_once",
	}
	to := func(text string, state admin.State) link {
		there := asked
		there.State = state
		return link{text, there.at(h.URL) + "#messages", state == asked.State}
	}
	all := []tab{{link: to("All", "")}}
	for _, state := range admin.States() {
		if c := h.Count(state); !impossible[state] || c.N > 0 || state == asked.State {
			all[0].Count = sum(all[0].Count, c)
			all = append(all, tab{to(capital(string(state)), state), state, c})
		}
	}
	return all
}
