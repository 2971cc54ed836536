package ui

import (
	"errors"
	"net/http"
	"slices"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// shownSize is how many characters of a value its page shows. The page is fetched every two seconds.
const shownSize = 100_000

type messageView struct {
	admin.Message
	Queue    link   // leads to the list that the visitor came from
	Form     string // the address of its actions
	Blockers []blocker
	Holds    []admin.Hold
	Fields   []field
	Failures []admin.Failure // the newest first
	Actions  []button
	Run      runView
}

type blocker struct {
	admin.Message
	URL string
}

// goneView is a message that has left its queue since it was seen.
type goneView struct {
	ID    int64
	Queue link
	Was   admin.State
	Done  bool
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
	list, queue, title := searchOf(r.URL.Query()), s.queueLink(keyOf(q)), "Message "+r.PathValue("id")
	back := link{Text: queue.Text, URL: list.at(queue.URL) + "#messages"}
	m, err := q.Get(r.Context(), id, admin.View{Preview: shownSize})
	if was := lastSeen(r); was != "" && errors.Is(err, admin.ErrNoMessage) {
		queued, _ := admin.ParseStates("queued")
		return page{template: "gone", Title: title, Body: goneView{id, back, was, was == admin.Done || slices.Contains(queued, was) && !q.Has("retain")}}, nil
	} else if err != nil {
		return page{}, err
	}
	view := messageView{Message: m, Queue: back, Form: list.at(queue.URL + "/m/" + r.PathValue("id")), Failures: slices.Clone(m.Errors)}
	if m.State == admin.Blocked {
		ahead, err := q.Blockers(r.Context(), id)
		if err != nil {
			return page{}, err
		}
		for _, b := range ahead {
			view.Blockers = append(view.Blockers, blocker{b, list.message(queue.URL, b.ID, b.State)})
		}
	}
	if view.Holds, err = q.Holds(r.Context(), id); err != nil {
		return page{}, err
	}
	if view.Run, err = s.showRun(r, q, m); err != nil {
		return page{}, err
	}
	// The blockers say those better, with links.
	view.Holds = slices.DeleteFunc(view.Holds, func(h admin.Hold) bool { return len(view.Blockers) > 0 && h.By == "ordered" })
	slices.Reverse(view.Failures)
	values := slices.Concat(m.Values, m.Results)
	for i, c := range slices.Concat(q.Columns, q.Result) {
		view.Fields = append(view.Fields, field{c, values[i]})
	}
	for _, a := range s.actionsFor(m.State) {
		if a == admin.MarkDone && q.Workflow() { // which would skip the steps that are left
			continue
		}
		b := button{link{Text: capital(string(a))}, a}
		// These lose a message or the doubt about it, or may repeat its effect.
		if a == admin.Purge || a == admin.Cancel && m.State == admin.Unknown || a == admin.Retry && mayRepeat(q, m.State) {
			b.URL = confirmURL(queue.URL, search{State: m.State, ID: r.PathValue("id"), Span: list.Span}, a, &list)
		}
		view.Actions = append(view.Actions, b)
	}
	return page{template: "message", Title: title, Live: true, Body: view}, nil
}

// lastSeen is the state in which the visitor last saw a message, or empty.
func lastSeen(r *http.Request) admin.State {
	for _, said := range []string{r.Header.Get(refreshHeader), r.URL.Query().Get("was")} {
		if slices.Contains(admin.States(), admin.State(said)) {
			return admin.State(said)
		}
	}
	return ""
}
