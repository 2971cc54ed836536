package ui

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/load"
)

type enqueueView struct {
	Queue           link // leads to the list that the visitor came from
	Form            string
	Inputs          []input
	Delay, Priority string
	Priorities      string // how many levels there are, if more than one
	Problems        []string
}

// input is the field for a column.
type input struct {
	admin.Column
	Value, Problem string
}

// columnField goes before a column's name in a form.
const columnField = "column:"

// Field is its name in the form.
func (in input) Field() string { return columnField + in.Name }

// Choices are its values, if it has only a few.
func (in input) Choices() []string {
	switch {
	case in.Array:
		return nil
	case in.Base == "boolean":
		return []string{"true", "false"}
	}
	return in.Labels
}

// Long reports whether its values can have several lines.
func (in input) Long() bool { return in.Base == "text" || strings.HasPrefix(in.Base, "json") }

// Example shows how to write a value, where that is not plain.
func (in input) Example() string {
	if in.Array {
		return `["a", "b"] or [1, 2]`
	}
	return map[string]string{"timestamptz": "2030-12-31T18:30:00Z", "timestamp": "2030-12-31 18:30", "date": "2030-12-31", "interval": "1h30m"}[in.Base]
}

// IfEmpty says what an empty field stands for.
func (in input) IfEmpty() string {
	switch {
	case in.Default != "":
		return "default " + in.Default
	case in.Nullable:
		return "null if empty"
	}
	return "required"
}

func (s *server) enqueuePage(r *http.Request, q *admin.Queue, typed url.Values, problems ...load.Problem) page {
	list, queue := searchOf(r.URL.Query()), s.queueLink(keyOf(q))
	view := enqueueView{
		Queue: link{Text: queue.Text, URL: list.at(queue.URL)}, Form: list.at(queue.URL + "/enqueue"),
		Delay: typed.Get("delay"), Priority: typed.Get("priority"), Priorities: q.Options["priorities"],
	}
	byColumn := map[string]string{}
	for _, p := range problems {
		if p.Column == "" {
			view.Problems = append(view.Problems, p.Text)
		}
		byColumn[p.Column] = p.Text
	}
	for _, c := range q.Columns {
		in := input{Column: c, Problem: byColumn[c.Name]}
		if !c.Hidden {
			in.Value = typed.Get(in.Field())
		}
		view.Inputs = append(view.Inputs, in)
	}
	p := page{template: "enqueue", Title: "Enqueue a message", Body: view}
	if len(problems) > 0 {
		p.status = http.StatusBadRequest
	}
	return p
}

func (s *server) enqueueForm(r *http.Request) (page, error) {
	if s.ReadOnly {
		return page{}, errReadOnly
	}
	q, err := s.open(r)
	if err != nil {
		return page{}, err
	}
	return s.enqueuePage(r, q, nil), nil
}

func enqueueOptions(q *admin.Queue, form url.Values) (o load.Options, err error) {
	if o.Delay, err = load.ParseDelay(cmp.Or(strings.TrimSpace(form.Get("delay")), "0s")); err != nil {
		return o, fmt.Errorf("the delay cannot be %q: %w", form.Get("delay"), err)
	}
	if o.Priority, err = strconv.Atoi(cmp.Or(form.Get("priority"), "1")); err != nil {
		return o, fmt.Errorf("the priority cannot be %q; give a level, from 1", form.Get("priority"))
	}
	return o, o.Check(q)
}

func (s *server) enqueue(r *http.Request, q *admin.Queue) (outcome, error) {
	again := func(problems ...load.Problem) outcome {
		return outcome{again: new(s.enqueuePage(r, q, r.PostForm, problems...))}
	}
	options, err := enqueueOptions(q, r.PostForm)
	if err != nil {
		return again(load.Problem{Text: err.Error()}), nil
	}
	batch, err := load.Form(q, func(column string) string { return r.PostForm.Get(columnField + column) })
	var added load.Result
	if err == nil {
		defer batch.Close()
		added, err = batch.Enqueue(r.Context(), s.pool, options)
	}
	if problems, are := errors.AsType[*load.Problems](err); are {
		return again(problems.List...), nil
	}
	list := searchOf(r.URL.Query())
	if added.Enqueued == 0 {
		text := "Nothing was added, as a message with the same " + q.Options["unique"] + " is there."
		if q.Has("on_duplicate") {
			text = "The message took the place of the one with the same " + q.Options["unique"] + "."
		}
		return outcome{notice: notice{text, true}, next: list.at("") + "#messages"}, err
	}
	return outcome{notice: notice{Text: fmt.Sprintf("Enqueued message %d.", added.FirstID)}, next: list.message("", added.FirstID, admin.Ready)}, err
}
