package ui

import (
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/load"
	"github.com/qgen-go/qgen/internal/store/step"
)

// shownEvents is how many of a run's latest steps its page lists.
const shownEvents = 200

// runView is the part of a message's page for its steps and its checkpoint.
type runView struct {
	Checkpoint step.Value
	Events     []eventView
	Earlier    int // events that are left out
	Form       string
	// These are what the visitor can do now. Each value of a step is its name in a list of choices.
	Signals         []admin.Step
	Doubts, Rewinds []eventView
}

type eventView struct {
	admin.Event
	Said, Choice string
	Fields       []admin.Column
	ChildURL     string // of the children's queue
}

func (s *server) showRun(r *http.Request, q *admin.Queue, m admin.Message) (view runView, err error) {
	t, err := q.Timeline(r.Context(), m.ID)
	view = runView{Checkpoint: t.Checkpoint, Earlier: max(0, len(t.Events)-shownEvents), Form: fmt.Sprintf("%s/m/%d/run", s.queueLink(keyOf(q)).URL, m.ID)}
	for _, e := range t.Events[view.Earlier:] {
		declared, _ := q.Step(e.Name) // one that is not declared has no fields
		shown := eventView{
			Event: e, Fields: declared.Fields, Said: e.Words(func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") }),
			Choice: e.BeganAt.UTC().Format(time.RFC3339Nano) + " " + e.Name + " " + strconv.Quote(e.Key), ChildURL: s.queueLink(keyOf(&admin.Queue{Namespace: q.Namespace, Name: e.Name})).URL,
		}
		if view.Events = append(view.Events, shown); s.ReadOnly || m.State == admin.Running || e.State == step.Sent {
			continue
		}
		if view.Rewinds = append(view.Rewinds, shown); e.State == step.Begun {
			view.Doubts = append(view.Doubts, shown)
		}
	}
	for _, declared := range q.Steps {
		if declared.Kind == step.Signal && !s.ReadOnly && m.FinishedAt == nil {
			view.Signals = append(view.Signals, declared)
		}
	}
	return view, err
}

// formStep reads an [eventView]'s Choice.
func formStep(r *http.Request, id int64) (admin.Seen, error) {
	if parts := strings.SplitN(r.PostForm.Get("step"), " ", 3); len(parts) == 3 {
		began, badTime := time.Parse(time.RFC3339Nano, parts[0])
		if key, err := strconv.Unquote(parts[2]); badTime == nil && err == nil {
			return admin.Seen{Run: id, Name: parts[1], Key: key, BeganAt: began}, nil
		}
	}
	return admin.Seen{}, refuse("the form names no step; go back and choose one")
}

func formValues(r *http.Request, q *admin.Queue, name string, kind step.Kind) (admin.Step, admin.Values, error) {
	declared, err := q.Step(name, kind)
	if err != nil {
		return declared, nil, err
	}
	object := step.Value{}
	for _, f := range declared.Fields {
		object[f.Name] = new(r.PostForm.Get("field." + f.Name))
	}
	text, err := object.Encode()
	if err == nil {
		var values admin.Values
		if values, err = load.StepValues(r.Context(), q, declared, "the form", text); err == nil {
			return declared, values, nil
		}
	}
	return declared, nil, refuse("%v", err)
}

func (s *server) changeRun(r *http.Request, q *admin.Queue) (outcome, error) {
	id, err := parseID(r.PathValue("id"))
	if err != nil {
		return outcome{}, err
	}
	done := func(format, name string) outcome {
		return outcome{notice: notice{Text: fmt.Sprintf(format, name, id)}, next: search{}.message("", id, admin.Ready)}
	}
	if name := r.PostForm.Get("signal"); name != "" {
		declared, values, err := formValues(r, q, name, step.Signal)
		if err != nil {
			return outcome{}, err
		}
		return done("You sent %s to run %d.", declared.Name), q.Signal(r.Context(), id, declared, values)
	}
	seen, err := formStep(r, id)
	if err != nil {
		return outcome{}, err
	}
	if r.PostForm.Get("do") == "settle" {
		declared, values, err := formValues(r, q, seen.Name, step.AtMostOnce)
		if err == nil {
			_, err = q.Settle(r.Context(), seen, declared, values)
		}
		return done("You settled %s of run %d.", declared.Name), err
	}
	if _, err := q.Step(seen.Name); err != nil {
		return outcome{}, err
	}
	if r.PostForm.Get("again") == "" {
		return outcome{}, refuse("that step and those after it would run again; go back and tick the box to confirm that")
	}
	return done("You went back to %s in run %d.", seen.Name), q.Rewind(r.Context(), seen)
}
