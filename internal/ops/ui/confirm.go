package ui

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/display"
)

const (
	// mostCounted is where counting for a confirmation stops.
	mostCounted = 1_000_000
	// mostNamed is how many messages a confirmation's form names, in at most four characters each as a rule.
	mostNamed = 50_000
)

var actions = []admin.Action{admin.Retry, admin.MarkDone, admin.Cancel, admin.Purge}

func parseAction(text string) (admin.Action, error) {
	if a := admin.Action(text); slices.Contains(actions, a) {
		return a, nil
	}
	return "", refuse("%q is not an action; the actions are %q", text, actions)
}

func (s *server) actionsFor(state admin.State) []admin.Action {
	return slices.DeleteFunc(slices.Clone(actions), func(a admin.Action) bool { return s.ReadOnly || !slices.Contains(a.Allowed(), state) })
}

func confirmURL(queue string, asked search, a admin.Action) string {
	query := asked.Values()
	query.Set("action", string(a))
	return withQuery(queue+"/confirm", query)
}

func (s *server) confirmLinks(queue string, asked search) (links []link) {
	for _, a := range s.actionsFor(asked.State) {
		links = append(links, link{Text: capital(string(a)), URL: confirmURL(queue, asked, a)})
	}
	return links
}

// selection reads an action and the messages that it is for.
func selection(q *admin.Queue, form url.Values) (admin.Action, admin.Filter, error) {
	a, err := parseAction(form.Get("action"))
	if err != nil {
		return a, admin.Filter{}, err
	}
	f, err := searchOf(form).filter(q)
	if err == nil && len(f.States) == 0 {
		err = refuse("an action on many messages needs a state; choose one of the queue's tabs first")
	}
	return a, f, err
}

type confirmation struct {
	Queue               link
	Verb, Amount, State string
	Consequence         string
	Chips               []link
	Fields              url.Values
	Nothing, Dangerous  bool
	More                bool // others may match, and are not taken
	Back                string
	CountOn             string // the address of a longer count, if this one was cut short
}

func (s *server) confirm(r *http.Request) (page, error) {
	if s.ReadOnly {
		return page{}, errReadOnly
	}
	query := r.URL.Query()
	q, err := s.open(r)
	if err != nil {
		return page{}, err
	}
	a, filter, err := selection(q, query)
	if err != nil {
		return page{}, err
	}
	// The action takes only what is there now. If no time can stand for that, it takes only what is counted.
	clock, err := gen.New(s.db).Clock(r.Context())
	if err != nil {
		return page{}, err
	}
	filter.AsOf = clock.Time
	dated, limit, most := admin.Dated(filter.States), readTimeout/2, int64(mostCounted)
	if !dated {
		most = mostNamed
	} else if !query.Has("patient") {
		limit = patience
	}
	soon, cancel := context.WithTimeout(r.Context(), limit)
	defer cancel()
	asked, queue, awaitStanding := searchOf(query), s.queueLink(keyOf(q)), s.askStanding(q)
	selected, err := q.Select(soon, a, filter, most)
	if err != nil && (soon.Err() == nil || refused(err)) {
		return page{}, err
	}
	view := confirmation{
		Queue: queue, Verb: capital(string(a)), Amount: display.Many(selected.Count, "message"), State: string(asked.State), Consequence: consequence(a, asked.State),
		Chips: asked.chips(queue.URL), Fields: asked.Values(), Dangerous: a == admin.Purge || a == admin.Cancel, Back: asked.at(queue.URL),
	}
	view.Fields.Set("action", string(a))
	view.Fields.Set("before", clock.Time.UTC().Format(time.RFC3339Nano))
	if selected.Count <= mostNamed {
		view.Fields.Set("messages", selected.Names())
	}
	if selected.Whole || !dated {
		view.Nothing, view.More = selected.Count == 0, !selected.Whole
	} else {
		view.Amount = uncounted(selected.Count, awaitStanding(soon).value.Counts[asked.State], asked.narrowed())
		if !query.Has("patient") {
			view.CountOn = confirmURL(queue.URL, asked, a) + "&patient"
		}
	}
	return page{template: "confirm", Title: view.Verb + " " + view.Amount + "?", Body: view}, nil
}

// uncounted says how many messages match, when n were found before counting stopped.
func uncounted(n int64, inState admin.Count, narrowed bool) string {
	switch {
	case !narrowed && inState.N > n:
		return "about " + compact(float64(inState.N)) + " messages"
	case n > 0:
		return "at least " + display.Many(n, "message")
	}
	return "every matching message"
}

func consequence(a admin.Action, state admin.State) string {
	switch {
	case a == admin.Retry && state == admin.Delayed:
		return "Each stops waiting, and is ready at once."
	case a == admin.Retry && (state == admin.Unknown || state == admin.Done):
		return "Each runs again. If it has had its effect, that effect happens twice."
	case a == admin.Retry:
		return "Each becomes ready, with all of its attempts again, and keeps its errors."
	case a == admin.Cancel && state == admin.Running:
		return "Each handler's context is cancelled. A handler that finishes anyway keeps its outcome."
	case a == admin.Cancel:
		return "Each ends as cancelled, and does not run unless it is retried."
	case a == admin.MarkDone:
		return "Each is recorded as having had its effect, and does not run again."
	}
	return "Each is deleted, with its errors and with no follow-up. This cannot be undone."
}
