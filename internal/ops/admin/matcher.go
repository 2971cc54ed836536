package admin

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// matcher turns filters into SQL for the columns of one queue.
type matcher struct {
	column func(name string) (Column, error)
}

// matches is the SQL for all of a filter but its states.
func (m matcher) matches(f Filter, p *params) (string, error) {
	var parts []string
	if len(f.IDs) > 0 {
		parts = append(parts, p.ids(f.IDs))
	}
	for _, c := range f.Where {
		part, err := m.condition(c, p)
		if err != nil {
			return "", err
		}
		parts = append(parts, part)
	}
	if f.Error != "" {
		parts = append(parts, contains(lastError, f.Error, p))
	}
	if f.Like != "" {
		parts = append(parts, hasFailed+" AND "+patternOf(gist)+" = "+p.add(f.Like, "text"))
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

// contains is the SQL for whether a text has a part, in any case. In a database with the C locale
// lower() knows only ASCII, so the part's other letters are brought to lower case one by one.
func contains(text, part string, p *params) string {
	const mostLetters = 100
	var seen []rune
	part = strings.Map(func(r rune) rune {
		lower, upper := unicode.ToLower(r), unicode.ToUpper(r)
		// LATIN1 has a few letters without their capitals.
		if lower == upper || min(lower, upper) <= unicode.MaxASCII || lower <= unicode.MaxLatin1 && upper > unicode.MaxLatin1 {
			return r
		}
		if !slices.Contains(seen, upper) && len(seen) < mostLetters {
			seen, text = append(seen, upper), "replace("+text+", "+p.add(string(upper), "text")+", "+p.add(string(lower), "text")+")"
		}
		return lower
	}, part)
	return "strpos(lower(" + text + "), lower(" + p.add(part, "text") + ")) > 0"
}

func (m matcher) condition(c Condition, p *params) (string, error) {
	column, err := m.column(c.Column)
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
func (m matcher) check(ctx context.Context, r reader, f Filter) error {
	if err := checkStates(f.States); err != nil {
		return err
	}
	for _, c := range f.Where {
		column, err := m.column(c.Column)
		if err != nil {
			return err
		}
		if column.Hidden {
			return refuse("column %q is secret, and a filter would tell of its values; filter by another column", c.Column)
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
		if _, err = read[bool](ctx, r, 0, sql, p); sqlstate.Class(err) == badData || sqlstate.Code(err) == sqlstate.SyntaxError {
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
