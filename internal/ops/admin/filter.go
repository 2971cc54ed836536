package admin

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// Filter chooses messages. A message must meet every part that is set.
type Filter struct {
	States         []State
	IDs            []int64
	Where          []Condition
	Error          string // is in its last error, in any case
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

// ParseCondition reads the forms "n=5", "name~smith" and "note is null". All
// after the operator is the value, but for spaces at its ends.
func (q *Queue) ParseCondition(text string) (Condition, error) {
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

// matches is the SQL for all of a filter but its states.
func (q *Queue) matches(f Filter, p *params) (string, error) {
	var parts []string
	if len(f.IDs) > 0 {
		parts = append(parts, p.ids(f.IDs))
	}
	for _, c := range f.Where {
		part, err := q.condition(c, p)
		if err != nil {
			return "", err
		}
		parts = append(parts, part)
	}
	if f.Error != "" {
		parts = append(parts, contains("m.q_errors -> -1 ->> 'error'", f.Error, p))
	}
	if !f.EnqueuedBefore.IsZero() {
		parts = append(parts, "m.q_enqueued_at < "+p.time(f.EnqueuedBefore))
	}
	if !f.EnqueuedAfter.IsZero() {
		parts = append(parts, "m.q_enqueued_at > "+p.time(f.EnqueuedAfter))
	}
	if !f.AsOf.IsZero() {
		parts = append(parts, lastChange(f.States)+" <= "+p.time(f.AsOf))
	}
	return and(parts...), nil
}

// lastChange is the SQL for the time before which the row m cannot have been in one
// of some states. Among several unfinished ones, a message moves without leaving them.
func lastChange(states []State) string {
	times := "m.q_enqueued_at, m.q_finished_at"
	if len(states) == 1 && !states[0].finished() {
		if times += ", (m.q_errors -> -1 ->> 'at')::timestamptz"; states[0] == Ready {
			times += ", m.q_due_at"
		}
	}
	return "greatest(" + times + ")"
}

func contains(text, part string, p *params) string {
	return "strpos(lower(" + text + "), lower(" + p.add(part, "text") + ")) > 0"
}

func (q *Queue) condition(c Condition, p *params) (string, error) {
	column, err := q.column(c.Column)
	if err != nil {
		return "", err
	}
	name := "m." + sqltext.Name(column.Name)
	if column.Base == "json" {
		column.Base = "jsonb" // json has no comparisons
		name += "::" + column.Cast()
	} else if column.Labels != nil {
		name += "::" + column.Cast() // a domain over an enum has none either
	}
	switch c.Op {
	case IsNull, NotNull:
		return name + " " + string(c.Op), nil
	case Contains:
		return contains(name+"::text", c.Value, p), nil
	case NotEqual:
		return name + " IS DISTINCT FROM " + p.add(c.Value, column.Cast()), nil
	case Equal, Less, AtMost, Greater, AtLeast:
		return name + " " + string(c.Op) + " " + p.add(c.Value, column.Cast()), nil
	}
	return "", refuse("%q is not a comparison", c.Op)
}

// check refuses a filter that names what there is not, or has a value that is not of its column's type.
func (q *Queue) check(ctx context.Context, f Filter) error {
	if err := checkStates(f.States); err != nil {
		return err
	}
	for _, c := range f.Where {
		column, err := q.column(c.Column)
		if err != nil {
			return err
		}
		if c.Op == IsNull || c.Op == NotNull {
			continue
		}
		if c.Op == Contains {
			column = Column{Base: "text", Type: "text"}
		}
		var p params
		sql := "SELECT (" + p.add(c.Value, column.Cast()) + " IS NULL)::text"
		const badData = "22"
		if _, err = read[bool](ctx, q, 0, sql, p); sqlstate.Class(err) == badData || sqlstate.Code(err) == sqlstate.SyntaxError {
			if column.Labels != nil {
				return refuse("column %q takes one of %q, not %q", c.Column, column.Labels, c.Value)
			}
			return refuse("column %q takes a value of type %s, and %q is not one", c.Column, column.Type, c.Value)
		} else if err != nil {
			return err
		}
	}
	return nil
}
