package admin

import (
	"slices"
	"strings"
	"time"
)

// Filter chooses messages. A message must meet every part that is set.
type Filter struct {
	States         []State
	IDs            []int64
	Where          []Condition
	Error          string // is in its last error, in any case
	Like           string // is the Pattern of its last error; see [ErrorGroup]
	EnqueuedBefore time.Time
	EnqueuedAfter  time.Time
	// AsOf, if set, leaves out a message whose row shows that it was enqueued, or came to its state, later.
	AsOf time.Time
}

// Condition compares a column with a value in PostgreSQL's text form.
type Condition struct {
	Column string
	Op     Op
	Value  string
}

// Op is a comparison.
type Op string

// The comparisons. The last two take no value.
const (
	Equal    Op = "="
	NotEqual Op = "!=" // also true of NULL
	Less     Op = "<"
	AtMost   Op = "<="
	Greater  Op = ">"
	AtLeast  Op = ">="
	Contains Op = "~" // in its text, in any case
	IsNull   Op = "is null"
	NotNull  Op = "is not null"
)

func parseCondition(q *Queue, text string) (Condition, error) {
	text = strings.TrimSpace(text)
	var found Condition
	for _, c := range slices.Concat(q.Columns, q.Result) {
		for _, spelling := range []string{c.Name, `"` + c.Name + `"`} {
			rest, ok := strings.CutPrefix(text, spelling)
			if !ok || len(c.Name) < len(found.Column) {
				continue
			}
			rest = strings.TrimSpace(rest)
			if op := Op(strings.ToLower(strings.Join(strings.Fields(rest), " "))); op == IsNull || op == NotNull {
				found = Condition{c.Name, op, ""}
			}
			for _, op := range []Op{NotEqual, AtMost, AtLeast, Equal, Less, Greater, Contains} {
				if value, ok := strings.CutPrefix(rest, string(op)); ok {
					found = Condition{c.Name, op, strings.TrimSpace(value)}
					break
				}
			}
		}
	}
	if found.Column != "" {
		return found, nil
	}
	if i := strings.IndexAny(text, "=!<>~"); i > 0 {
		if _, err := q.column(strings.TrimSpace(text[:i])); err != nil {
			return found, err
		}
	}
	return found, refuse("%q is not a condition; write a column, one of = != < <= > >= ~ and a value, as in id=5, or a column and \"is null\"", text)
}

// stages divides a filter into one for all of its unfinished states, among which a
// message moves by itself, and one for each other. Ids are looked up together.
func (f Filter) stages() (stages []Filter) {
	if len(f.IDs) > 0 {
		return []Filter{f}
	}
	stage := f
	if stage.States = slices.DeleteFunc(slices.Clone(f.States), State.finished); len(stage.States) > 0 {
		stages = append(stages, stage)
	}
	for _, s := range f.States {
		if stage.States = []State{s}; s.finished() {
			stages = append(stages, stage)
		}
	}
	return stages
}

// legs are the states to walk in turn. The empty one stands for a walk by id.
func (f Filter) legs() []State {
	if len(f.States) == 0 || len(f.IDs) > 0 {
		return []State{""}
	}
	return slices.DeleteFunc(States(), func(s State) bool { return !slices.Contains(f.States, s) })
}
