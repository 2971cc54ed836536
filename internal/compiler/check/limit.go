package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/check/condition"
	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// mostLimits is how many limits one queue can have.
const mostLimits = 16

// takeLimits builds the tables that declare limits, and leaves only the queues among the others.
func takeLimits(d *declarations, types *typeBuilder) (limits []*model.Limit) {
	for _, n := range slices.Sorted(maps.Keys(d.tables)) {
		if t := d.tables[n]; option.DeclaresLimit(t.settings) {
			limits = append(limits, buildLimit(d, types, t))
			delete(d.tables, n)
		}
	}
	return limits
}

func buildLimit(d *declarations, types *typeBuilder, t *table) *model.Limit {
	unique := t.uniqueColumns()
	q := buildColumns(types, t)
	l := &model.Limit{Pos: q.Pos, Name: q.Name, GoName: q.GoName, Doc: q.Doc, Columns: q.Columns}
	if len(t.checks)+len(unique) > 0 {
		t.errorf(t.relation.Location, "a limit has no rows, and all of its columns are its key; remove its constraints but for NOT NULL")
	}
	for _, col := range l.Columns {
		if err := option.CheckKeyColumn(col); err != nil {
			d.errs.Addf(col.Pos, "%s: a limit's columns are its key, and %v", t.subject, err)
		} else if col.Default != "" {
			d.errs.Addf(col.Pos, "%s.%s: a limit's columns are filled from those of each queue; remove the DEFAULT", t.subject, quote(col.Name))
		}
	}
	for _, refusal := range option.ApplyLimit(l, t.settings) {
		d.errs.Addf(refusal.Pos, "%s: %s", t.subject, refusal.Message)
	}
	return l
}

// linkLimits resolves limited_by.
func linkLimits(d *declarations, s *model.Schema) {
	for _, q := range s.Queues {
		t := d.tables[q.Name]
		at := slices.IndexFunc(t.settings, func(s option.Setting) bool { return s.Name == option.LimitedBy })
		if at < 0 {
			continue
		}
		refuse := func(format string, args ...any) {
			d.errs.Addf(t.settings[at].Pos, "%s: option %s: %s", t.subject, option.LimitedBy, fmt.Sprintf(format, args...))
		}
		written := option.ReadUses(t.settings[at].Value)
		if len(written) > mostLimits {
			refuse("it names %d limits, and a queue can have %d; remove some", len(written), mostLimits)
			continue
		}
		for _, use := range written {
			if l := findLimit(d, s, use.Limit, refuse); l == nil {
				continue
			} else if slices.ContainsFunc(q.LimitedBy, func(u model.Use) bool { return u.Limit == l }) {
				refuse("%s is listed twice; remove one", l.Name)
			} else {
				q.LimitedBy = append(q.LimitedBy, model.Use{Limit: l, Key: limitKey(q, l, refuse), Cost: costColumn(q, l, use.Cost, refuse)})
			}
		}
		slices.SortFunc(q.LimitedBy, func(a, b model.Use) int { return cmp.Compare(a.Limit.Name, b.Limit.Name) })
	}
}

func findLimit(d *declarations, s *model.Schema, parts []string, refuse func(string, ...any)) *model.Limit {
	n := condition.NameOf(append([]string{s.Namespace}, parts...)...)
	names := make([]string, len(s.Limits))
	for i, l := range s.Limits {
		names[i] = l.Name
	}
	const example = "CREATE TABLE %s () WITH (kind = 'limit', rate = '20/s');"
	switch i := slices.Index(names, n.Local); {
	case n.Namespace != s.Namespace:
		refuse("%s is outside the queues' namespace; name one of its limits", n)
	case i >= 0:
		return s.Limits[i]
	case d.tables[n.Local] != nil:
		refuse("%s is a queue; give it kind = 'limit', or name a limit", n.Local)
	case d.unread[n.Local]:
	case len(names) == 0:
		refuse("unknown limit %q; declare it, as in "+example, n.Local, n)
	default:
		refuse("unknown limit %q%s", n.Local, diag.Expected(n.Local, names))
	}
	return nil
}

// limitKey finds the columns of a queue that fill those of a limit.
func limitKey(q *model.Queue, l *model.Limit, refuse func(string, ...any)) (key []*model.Column) {
	for _, target := range l.Columns {
		column := named(q.Columns, target.Name)
		if column == nil {
			refuse("%s.%s would have no value; add a column of that name to %s", l.Name, quote(target.Name), q.Name)
		} else if err := option.CheckKeyColumn(column); err != nil {
			refuse("%s: %v", l.Name, err)
		} else if err := fits(target, column.Type, false, ""); err != nil {
			refuse("%s.%s %v", l.Name, quote(target.Name), err)
		} else if slices.Contains(q.Secret, column) {
			refuse("%s.%s would show a value that is secret here; use another column for the limit's key", l.Name, quote(target.Name))
		} else {
			key = append(key, column)
		}
	}
	return key
}

func costColumn(q *model.Queue, l *model.Limit, name string, refuse func(string, ...any)) *model.Column {
	if name == "" {
		return nil
	}
	column := named(q.Columns, name)
	if column == nil {
		names := make([]string, len(q.Columns))
		for i, c := range q.Columns {
			names[i] = c.Name
		}
		refuse("unknown column %q%s", name, diag.Expected(name, names))
		return nil
	}
	switch t := column.Type.Resolve(); {
	case l.Rate.Count == 0 && l.GlobalConcurrency > 0:
		refuse("a cost uses units of a rate, and %s has none; give it a rate, or remove the cost", l.Name)
	case t.Kind != "" && (t.Array || !slices.Contains([]model.Kind{model.Smallint, model.Integer, model.Bigint}, t.Kind)):
		refuse("%s is %s, and a cost is a whole number; use an integer column", quote(name), t.SQL())
	case column.Nullable():
		refuse("a message with NULL in %s would have no cost; make the column NOT NULL", quote(name))
	case slices.Contains(q.Secret, column):
		refuse("%s is secret, and an error can give a message's cost; use another column", quote(name))
	}
	return column
}
