package ui

import (
	"net/http"
	"slices"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// shownSize is how many characters of a value its page shows. The page is fetched every two seconds.
const shownSize = 100_000

type messageView struct {
	admin.Message
	Queue    link
	Fields   []field
	Failures []admin.Failure // the newest first
	Actions  []button
}

type field struct {
	admin.Column
	Value *string
}

// button does an action at once or, if it has an address, asks first.
type button struct {
	link
	Action admin.Action
}

func (s *server) message(r *http.Request) (page, error) {
	q, err := s.open(r)
	if err != nil {
		return page{}, err
	}
	id, err := parseID(r.PathValue("id"))
	if err != nil {
		return page{}, err
	}
	m, err := q.Get(r.Context(), id, admin.View{Preview: shownSize})
	if err != nil {
		return page{}, err
	}
	view := messageView{Message: m, Queue: s.queueLink(keyOf(q)), Failures: slices.Clone(m.Errors)}
	slices.Reverse(view.Failures)
	values := slices.Concat(m.Values, m.Results)
	for i, c := range slices.Concat(q.Columns, q.Result) {
		view.Fields = append(view.Fields, field{c, values[i]})
	}
	for _, a := range s.actionsFor(m.State) {
		b := button{link{Text: capital(string(a))}, a}
		// These lose a message, or may repeat its effect.
		if a == admin.Purge || a == admin.Retry && (m.State == admin.Unknown || m.State == admin.Done) {
			b.URL = confirmURL(view.Queue.URL, search{State: m.State, ID: r.PathValue("id")}, a)
		}
		view.Actions = append(view.Actions, b)
	}
	return page{template: "message", Title: "Message " + r.PathValue("id"), Live: true, Body: view}, nil
}
