package ui

import (
	"context"
	"net/http"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

const (
	pageSize     = 50
	searchBudget = 100 * time.Millisecond
	previewSize  = 120
)

// listView is the messages that a search finds.
type listView struct {
	admin.Listing
	Address, Table string // the queue's
	Search         search
	Chips          []link
	Refusal        string // what is wrong with the search
	Columns        []admin.Column
	Breakdown      breakdownView
	First, Later   string   // the addresses of the first page, on a later one, and of the next
	Actions        []link   // on all that match
	Offered        []button // on those that are selected
}

// Link is the address of a listed message.
func (l listView) Link(m admin.Message) string { return l.Search.message(l.Address, m.ID, m.State) }

// Failed reports whether any of the listed messages has an error.
func (l listView) Failed() bool {
	return slices.ContainsFunc(l.Messages, func(m admin.Message) bool { return len(m.Errors) > 0 })
}

// list waits for its breakdown only until soon ends.
func (s *server) list(soon context.Context, r *http.Request, q *admin.Queue) (listView, error) {
	query, address := r.URL.Query(), s.queueLink(keyOf(q)).URL
	asked := searchOf(query)
	l := listView{Address: address, Table: q.Table(), Search: asked, Chips: asked.chips(address), Columns: slices.Concat(q.Columns, q.Result)}
	filter, err := asked.filter(q)
	if err != nil {
		return l, err
	}
	awaitBreakdown := s.askBreakdown(q, asked, filter)
	l.Listing, err = q.List(r.Context(), filter, admin.Page{Cursor: query.Get("after"), Limit: pageSize, Budget: searchBudget, View: admin.View{Preview: previewSize}})
	if query.Has("after") {
		l.First = asked.at(address) + "#messages"
	}
	if err != nil {
		return l, err
	}
	if next := asked.Values(); l.Next != "" {
		next.Set("after", l.Next)
		l.Later = withQuery(address, next) + "#messages"
	}
	if len(l.Messages) > 0 || l.Partial {
		l.Actions = s.confirmLinks(address, asked, nil)
	}
	var states []admin.State
	for _, m := range l.Messages {
		states = append(states, m.State)
	}
	for _, a := range s.actionsFor(states...) {
		l.Offered = append(l.Offered, button{link{Text: capital(string(a))}, a})
	}
	if found := awaitBreakdown(soon); found.known {
		l.Breakdown = s.showBreakdown(found.value, address, asked)
	}
	return l, nil
}
