package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// describe returns the record of a schema, without its history.
func describe(s *model.Schema) *record {
	r := &record{
		Version:   firstRecord,
		Namespace: s.Namespace,
		Types:     []namedType{{Name: layout.StateType, Labels: layout.States()}},
		Queues:    []queue{},
	}
	for _, e := range s.Enums {
		if e.Namespace == s.Namespace {
			r.Types = append(r.Types, namedType{pos: e.Pos, Name: e.Name, Labels: labels(e)})
		}
	}
	for _, d := range s.Domains {
		r.addDomain(d)
	}
	for _, q := range s.Queues {
		described := queue{pos: q.Pos, declared: q, Name: q.Name, Options: option.TextsOf(q), Tables: layout.Tables(s.Namespace, q)}
		for _, c := range q.Columns {
			described.Fields = append(described.Fields, describeField(c))
		}
		slices.SortFunc(described.Fields, func(a, b field) int { return cmp.Compare(a.Name, b.Name) })
		described.describeFlow(q)
		r.Queues = append(r.Queues, described)
	}
	for _, l := range s.Limits {
		r.Limits = append(r.Limits, describeLimit(l))
	}
	return r
}

// describeFlow adds the things that options name, which a rename has to follow.
func (q *queue) describeFlow(declared *model.Queue) {
	q.Key, q.Unique = storage.Names(declared.Key), storage.Names(declared.Unique)
	if declared.Result != nil {
		for _, c := range declared.Result.Fields {
			q.Result = append(q.Result, describeField(&model.Column{Pos: c.Pos, Name: model.ResultColumn(c), Type: c.Type}))
		}
		slices.SortFunc(q.Result, func(a, b field) int { return cmp.Compare(a.Name, b.Name) })
	}
	q.Fills, q.FailureFills = describeFills(declared.OnFinish), describeFills(declared.OnFailure)
	q.Uses, q.Steps = describeUses(declared), describeSteps(declared)
}

func describeFills(declared *model.FollowUp) (fills []fill) {
	if declared == nil {
		return nil
	}
	for _, f := range declared.Fills {
		described := fill{Column: f.Target.Name, From: string(f.From)}
		if f.Column != nil {
			described.Source = f.Column.Name
		}
		fills = append(fills, described)
	}
	slices.SortFunc(fills, func(a, b fill) int { return cmp.Compare(a.Column, b.Column) })
	return fills
}

func (r *record) addDomain(d *model.Domain) {
	if d == nil || d.Namespace != r.Namespace || find(r.Types, d.Name) != nil {
		return
	}
	r.addDomain(d.Base.Domain)
	r.Types = append(r.Types, namedType{
		pos: d.Pos, Name: d.Name, Base: d.Base.SQL(), NotNull: d.NotNull, Default: d.Default, Checks: storage.Checks(d.Checks),
	})
}

func describeField(c *model.Column) field {
	base := c.Type.Resolve()
	f := field{
		pos: c.Pos, Name: c.Name, Type: c.Type.SQL(),
		Base: string(base.Kind), Size: base.Modifiers, Array: base.Array,
		Nullable: c.Nullable(), Default: c.Fallback(),
	}
	if e := base.Enum; e != nil {
		f.Base, f.Labels = sqltext.Name(e.Namespace, e.Name), labels(e)
	}
	for d := c.Type.Domain; d != nil; d = d.Base.Domain {
		f.Domains = append(f.Domains, sqltext.Name(d.Namespace, d.Name))
		for _, check := range storage.Checks(d.Checks) {
			f.Checks = append(f.Checks, check.Expr)
		}
	}
	return f
}

func labels(e *model.Enum) []string {
	var values []string
	for _, l := range e.Labels {
		values = append(values, l.Value)
	}
	return values
}

// checkNames keeps users' text from starting a line of a migration, where a tool
// could take it for a directive. Labels and comments are escaped; these cannot be.
func checkNames(s *model.Schema) error {
	var refusals diag.List
	check := func(pos diag.Pos, checks []model.Check, texts ...string) {
		for _, c := range checks {
			texts = append(texts, c.Name, c.Expr)
		}
		for _, text := range texts {
			if strings.ContainsAny(text, "\r\n") {
				refusals.Addf(pos, "%q has a line break, which a migration cannot hold; remove it", text)
			}
		}
	}
	for _, e := range s.Enums {
		check(e.Pos, nil, e.Namespace, e.Name)
	}
	for _, d := range s.Domains {
		check(d.Pos, d.Checks, d.Namespace, d.Name, d.Default)
	}
	for _, q := range s.Queues {
		check(q.Pos, q.Checks, s.Namespace, q.Name)
		for _, c := range q.Columns {
			check(c.Pos, nil, c.Name, c.Default)
		}
	}
	return refusals.Err()
}
