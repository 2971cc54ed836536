package check

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/store/ending"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/row"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// linkFollowUps resolves on_finish and on_failure. Their inserts share a statement
// with a whole batch of outcomes, so whatever could make them fail is refused.
func linkFollowUps(d *declarations, s *model.Schema) {
	for _, q := range s.Queues {
		q.OnFinish = resolveFollowUp(d, s, q, option.OnFinish)
		q.OnFailure = resolveFollowUp(d, s, q, option.OnFailure)
	}
}

func resolveFollowUp(d *declarations, s *model.Schema, q *model.Queue, name string) *model.FollowUp {
	t := d.tables[q.Name]
	n, pos, ok := d.reference(t, name)
	if !ok {
		return nil
	}
	refuse := func(format string, args ...any) {
		d.errs.Addf(pos, "%s: option %s: %s", t.subject, name, fmt.Sprintf(format, args...))
	}
	switch i := slices.IndexFunc(s.Queues, func(other *model.Queue) bool { return other.Name == n.Local }); {
	case n.Namespace != s.Namespace:
		refuse("%s is outside the queues' namespace; name one of its queues", n)
	case i >= 0 && q.OnFinish != nil && q.OnFinish.Queue == s.Queues[i]:
		refuse("on_finish already tells %s of each failure; remove one of the two", n.Local)
	case i >= 0:
		return link(q, &model.FollowUp{Option: name, Queue: s.Queues[i]}, refuse)
	case slices.ContainsFunc(s.Limits, func(l *model.Limit) bool { return l.Name == n.Local }):
		refuse("%s is a limit, which holds no messages; name a queue", n.Local)
	case !d.unread[n.Local]:
		refuse("unknown queue %q%s", n.Local, diag.Expected(n.Local, slices.Sorted(maps.Keys(d.tables))))
	}
	return nil
}

// way names the queues through which follow-ups lead from one to another, or none if they do not.
func way(from, to *model.Queue, seen map[*model.Queue]bool) []string {
	if from == to {
		return []string{to.Name}
	}
	seen[from] = true
	for _, f := range from.FollowUps() {
		if seen[f.Queue] {
			continue
		}
		if rest := way(f.Queue, to, seen); rest != nil {
			return append([]string{from.Name}, rest...)
		}
	}
	return nil
}

// link fills in a follow-up of q. It returns nil for one that closes a circle.
func link(q *model.Queue, f *model.FollowUp, refuse func(string, ...any)) *model.FollowUp {
	target := f.Queue
	if back := way(target, q, map[*model.Queue]bool{}); back != nil {
		refuse("%s -> %s would never end; remove one link", q.Name, strings.Join(back, " -> "))
		return nil
	}
	if target.Options.Replace {
		refuse("%s has on_duplicate = 'replace', which would make a batch of outcomes wait for its twins, or fail on two of one key; use 'skip' there", target.Name)
	}
	filled := map[string]bool{}
	for _, col := range target.Columns {
		if fill, err := fillFor(q, col, f.Option == option.OnFailure); err != nil {
			refuse("%s.%s %v", target.Name, quote(col.Name), err)
		} else if fill.From != "" {
			f.Fills, filled[col.Name] = append(f.Fills, fill), true
			if slices.Contains(q.Secret, fill.Column) && !slices.Contains(target.Secret, col) {
				refuse("%s.%s would show a value that is secret here; add it to the option secret of %[1]s, or remove the column", target.Name, quote(col.Name))
			}
		}
	}
	if q.Options.Metadata && target.Options.Metadata {
		column := &model.Column{Name: row.MetadataColumn}
		f.Fills = append(f.Fills, model.Fill{Target: column, From: ending.FromMessage, Column: column})
	}
	for _, check := range target.Checks {
		used := columnsOf(check)
		i := slices.IndexFunc(used, func(column string) bool { return filled[column] })
		if i >= 0 && !slices.ContainsFunc(q.Checks, func(own model.Check) bool { return own.Expr == check.Expr }) {
			refuse("the check %s of %s could refuse the value of %s; remove it, or give %s the same one", quote(check.Name), target.Name, quote(used[i]), q.Name)
		}
	}
	return f
}

// outcome holds the columns that any follow-up can have.
var outcome = map[string]struct {
	from     ending.Source
	kind     model.Kind
	nullable bool
}{
	"message_id":  {ending.FromID, model.Bigint, false},
	"final_state": {ending.FromState, model.Text, false},
	"final_error": {ending.FromError, model.Text, true},
}

// fillFor gives a Fill with no source for a column that takes its default.
func fillFor(q *model.Queue, target *model.Column, onFailure bool) (model.Fill, error) {
	column := named(q.Columns, target.Name)
	var field *model.Column
	if q.Result != nil {
		field = named(q.Result.Fields, target.Name)
	}
	fill := model.Fill{Target: target}
	switch fixed, isFixed := outcome[target.Name]; {
	case column != nil && field != nil:
		return fill, errors.New("could come from the message or from the result; rename one of those")
	case column != nil:
		fill.From, fill.Column = ending.FromMessage, column
		return fill, fits(target, column.Type, column.Nullable(), "the message's column can be NULL")
	case field != nil:
		fill.From, fill.Column = ending.FromResult, field
		return fill, fits(target, field.Type, true, "only a message that is done has a result")
	case isFixed:
		fill.From = fixed.from
		return fill, fits(target, model.Type{Kind: fixed.kind}, fixed.nullable && !onFailure, "a message that is done has no error")
	case !target.Nullable() && target.Fallback() == "":
		return fill, errors.New("would have no value; name it after a column of the message or a field of the result, " +
			"or message_id, final_state or final_error, or give it a DEFAULT")
	}
	return fill, nil
}

func named(columns []*model.Column, name string) *model.Column {
	if i := slices.IndexFunc(columns, func(c *model.Column) bool { return c.Name == name }); i >= 0 {
		return columns[i]
	}
	return nil
}

func fits(target *model.Column, from model.Type, nullable bool, whyNull string) error {
	to := target.Type
	switch {
	case to.SQL() == "" || from.SQL() == "": // an unknown type has its own error
	case to.SQL() != from.SQL() && (to.Domain != nil || !holds(to, from.Resolve())):
		return fmt.Errorf("is %s, which may not hold every %s; make it %[2]s", to.SQL(), from.SQL())
	case nullable && !target.Nullable():
		return fmt.Errorf("is NOT NULL, but %s; let it be NULL", whyNull)
	}
	return nil
}

// holds reports whether every value of from is one of to. Neither is a domain.
func holds(to, from model.Type) bool {
	longer := len(to.Modifiers) == 0 || len(from.Modifiers) > 0 && to.Modifiers[0] >= from.Modifiers[0]
	scale := func(t model.Type) int { return append(slices.Clone(t.Modifiers), 0, 0)[1] }
	switch {
	case to.Array != from.Array || to.Enum != from.Enum:
		return false
	case from.Kind == model.Text || from.Kind == model.Varchar:
		return (to.Kind == model.Text || to.Kind == model.Varchar) && longer
	case to.Kind != from.Kind:
		return to.Kind == model.Bigint && from.Kind == model.Integer || to.Kind == model.Double && from.Kind == model.Real ||
			from.Kind == model.Smallint && (to.Kind == model.Integer || to.Kind == model.Bigint)
	case to.Kind == model.Char:
		return slices.Equal(to.Modifiers, from.Modifiers)
	}
	return longer && (len(to.Modifiers) == 0 || scale(to) == scale(from))
}

// columnsOf lists the columns that a check reads, or none if it has been refused.
func columnsOf(check model.Check) []string {
	tree, err := pgparse.Parse("SELECT " + check.Expr)
	if err != nil {
		return nil
	}
	var used []string
	pgparse.Walk(tree, func(m proto.Message) bool {
		if ref, ok := m.(*pg.ColumnRef); ok {
			used = append(used, listName(ref.Fields).Local)
		}
		return true
	})
	return used
}
