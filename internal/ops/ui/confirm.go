package ui

import (
	"context"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/health"
	"github.com/qgen-go/qgen/internal/text/prose"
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

// actionsFor lists the actions that some of the states allow.
func (s *server) actionsFor(states ...admin.State) []admin.Action {
	return slices.DeleteFunc(slices.Clone(actions), func(a admin.Action) bool { return s.ReadOnly || len(states) == 0 || len(a.Takes(states)) == 0 })
}

// confirmURL asks about an action on some messages. From is the list to go back to, if that is another.
func confirmURL(queue string, asked search, a admin.Action, from *search) string {
	query := asked.Values()
	if query.Set("action", string(a)); from != nil {
		query.Set(fromField, from.Values().Encode())
	}
	return withQuery(queue+"/confirm", query)
}

func (s *server) confirmLinks(queue string, asked search, from *search) (links []link) {
	for _, a := range s.actionsFor(asked.State) {
		links = append(links, link{Text: capital(string(a)), URL: confirmURL(queue, asked, a, from)})
	}
	return links
}

// selection reads an action and the messages that it is for.
func selection(q *admin.Queue, form url.Values) (admin.Action, admin.Filter, error) {
	a, err := parseAction(form.Get("action"))
	if err != nil {
		return a, admin.Filter{}, err
	}
	asked := searchOf(form)
	f, err := asked.filter(q)
	switch {
	case err != nil:
	case form.Has("selected") && len(asked.Picks) == 0:
		err = refuse("no message is selected; go back and tick some")
	case len(f.States) > 0:
	case len(asked.Picks) > 0:
		f.States = a.Allowed()
	default:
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
	fleet, err := health.Muster(r.Context(), s.db)
	if err != nil {
		return page{}, err
	}
	filter.AsOf = fleet.Now
	dated, limit, most := admin.Dated(filter.States), readTimeout/2, int64(mostCounted)
	if !dated {
		most = mostNamed
	} else if !query.Has("patient") && len(filter.IDs) == 0 {
		limit = patience
	}
	soon, cancel := context.WithTimeout(r.Context(), limit)
	defer cancel()
	asked, queue, awaitEvidence := searchOf(query), s.queueLink(keyOf(q)), s.askEvidence(q, fleet)
	selected, err := q.Select(soon, a, filter, most)
	if err != nil && (soon.Err() == nil || refused(err)) {
		return page{}, err
	}
	view := confirmation{
		Queue: queue, Verb: capital(string(a)), Amount: prose.Many(selected.Count, "message"), State: string(asked.State), Consequence: consequence(q, a, asked.State),
		Chips: asked.chips(queue.URL), Fields: asked.Values(), Dangerous: a == admin.Purge || a == admin.Cancel, Back: listBehind(query).at(queue.URL),
	}
	if query.Has(fromField) {
		view.Fields.Set(fromField, query.Get(fromField))
		if id, err := parseID(asked.ID); err == nil {
			view.Back = listBehind(query).message(queue.URL, id, asked.State)
		}
	}
	expected := selected.Count
	view.Fields.Set("action", string(a))
	view.Fields.Set("before", fleet.Now.UTC().Format(time.RFC3339Nano))
	if selected.Count <= mostNamed {
		view.Fields.Set("messages", selected.Names())
	}
	if selected.Whole || !dated {
		view.Nothing, view.More = selected.Count == 0, !selected.Whole
	} else {
		inState := awaitEvidence(soon).value.Counts[asked.State]
		view.Amount, expected = uncounted(selected.Count, inState, asked.narrowed()), inState.N
		if asked.narrowed() {
			expected = 0
		}
		if !query.Has("patient") {
			view.CountOn = withQuery(queue.URL+"/confirm", query) + "&patient"
		}
	}
	view.Fields.Set(watchField, strconv.FormatInt(expected, 10))
	return page{template: "confirm", Title: view.Verb + " " + view.Amount + "?", Body: view}, nil
}

// uncounted says how many messages match, when n were found before counting stopped.
func uncounted(n int64, inState admin.Count, narrowed bool) string {
	switch {
	case !narrowed && inState.N > n:
		return "about " + compact(float64(inState.N)) + " messages"
	case n > 0:
		return "at least " + prose.Many(n, "message")
	}
	return "every matching message"
}

// mayRepeat reports whether a message in a state, or in any, can have had its effect. Nothing
// records that a message was once unknown, so any that has ended in such a queue may have been.
func mayRepeat(q *admin.Queue, state admin.State) bool {
	return state == admin.Done || state == admin.Unknown || state == "" && q.Has("retain") ||
		q.Options["delivery"] == "at_most_once" && state != admin.Delayed
}

func consequence(q *admin.Queue, a admin.Action, state admin.State) string {
	switch {
	case a == admin.Retry && state == admin.Delayed:
		return "Each stops waiting, and is ready at once."
	case a == admin.Retry && mayRepeat(q, state):
		return "Each runs again. If it has had its effect, that effect happens twice."
	case a == admin.Retry:
		return "Each becomes ready, with all of its attempts again, and keeps its errors."
	case a == admin.Cancel && state == admin.Running:
		return "Each handler's context is cancelled. A handler that finishes anyway keeps its outcome."
	case a == admin.Cancel && state == admin.Unknown:
		return "Each ends as cancelled, although it may have had its effect. If it has, mark it done instead."
	case a == admin.Cancel:
		return "Each ends as cancelled, and does not run unless it is retried."
	case a == admin.MarkDone:
		return "Each is recorded as having had its effect, and does not run again."
	}
	return "Each is deleted, with its errors and with no follow-up. This cannot be undone."
}
