package ui

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/display"
)

const (
	pageSize     = 50
	searchBudget = 100 * time.Millisecond
	previewSize  = 120
)

type queueView struct {
	health
	Queue      *admin.Queue
	StoredRate string
	Spans      []link
	Charts     []chart
	Tabs       []tab
	Search     search
	Chips      []link
	Refusal    string // what is wrong with the search
	Columns    []admin.Column
	Listing    admin.Listing
	First      string // the first page's address, on a later one
	Next       string
	Actions    []link // on all that match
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
		asked, err = asked.with(query.Get("field"), admin.Op(query.Get("op")), query.Get("value"))
		return page{redirect: asked.at(address) + "#messages"}, err
	}
	workers, err := admin.Workers(r.Context(), s.db)
	if err != nil {
		return page{}, err
	}
	sp, links := spanOf(r, address)
	awaitStanding, awaitActivities := s.askStanding(q), s.askActivities([]*admin.Queue{q}, sp)

	view := queueView{Queue: q, Spans: links, Search: asked, Chips: asked.chips(address), Columns: slices.Concat(q.Columns, q.Result)}
	filter, err := asked.filter(q)
	if err == nil {
		view.Listing, err = q.List(r.Context(), filter, admin.Page{Cursor: query.Get("after"), Limit: pageSize, Budget: searchBudget, View: admin.View{Preview: previewSize}})
	}
	status := http.StatusOK
	if refused(err) {
		view.Refusal, status = err.Error(), http.StatusBadRequest
	} else if err != nil {
		return page{}, err
	}
	if query.Has("after") {
		view.First = asked.at(address) + "#messages"
	}
	if next := asked.Values(); view.Listing.Next != "" {
		next.Set("after", view.Listing.Next)
		view.Next = withQuery(address, next) + "#messages"
	}

	view.health = s.examine(q, awaitStanding(soon), workers)
	view.Charts = s.charts(keyOf(q), sp, awaitActivities(soon))
	view.Tabs = tabs(q, view.health, asked)
	if view.Rate.PerSecond > 0 {
		view.StoredRate = display.Rate(view.Rate.PerSecond)
	}
	if len(view.Listing.Messages) > 0 || view.Listing.Partial {
		view.Actions = s.confirmLinks(address, asked)
	}
	return page{template: "queue", status: status, Title: view.Text, Live: true, Body: view}, nil
}

// tabs leaves out the states that the queue's messages cannot be in.
func tabs(q *admin.Queue, h health, asked search) []tab {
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
