package check

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/condition"
	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/goname"
)

// composite is CREATE TYPE ... AS (...) in the namespace, which only a result can be.
type composite struct {
	fields *table
	result *model.Result
	used   bool
}

func newComposite(at site, declared *pg.CompositeTypeStmt) *composite {
	fields := &table{site: at, relation: declared.Typevar}
	for _, node := range declared.Coldeflist {
		fields.addColumn(node.GetColumnDef())
	}
	return &composite{fields: fields}
}

func (c *checker) buildResult(t *userType) {
	result := &model.Result{Pos: t.Pos(t.location), Name: t.name.Local, GoName: goname.Exported(t.name.Local), Doc: t.doc}
	if result.GoName == "" {
		t.errorf(t.location, noGoName)
	}
	if len(t.composite.fields.columns) == 0 {
		t.errorf(t.location, "a result with no fields holds nothing; add one")
	}
	for _, declared := range t.composite.fields.columns {
		def := declared.def
		at := t.column(def.Colname)
		field := &model.Column{Pos: t.Pos(def.Location), Name: def.Colname, GoName: goname.Exported(def.Colname), Doc: declared.doc, NotNull: true}
		if over := len(model.ResultColumn(field)) - maxName; over > 0 {
			at.errorf(def.Location, "it is stored as %s, and PostgreSQL would cut that to %d bytes; shorten it by %d", quote(model.ResultColumn(field)), maxName, over)
		} else if field.GoName == "" {
			at.errorf(def.Location, noGoName)
		}
		if field.Type, _ = c.resolve(at, def.TypeName); field.Type.Domain != nil {
			at.errorf(def.TypeName.Location, "a result that broke a domain's constraints would fail the outcomes recorded with it; use %s", field.Type.Resolve().SQL())
		}
		result.Fields = append(result.Fields, field)
	}
	t.composite.result = result
}

// composites are sorted by name.
func (c *checker) composites() []*userType {
	var list []*userType
	for _, n := range slices.SortedFunc(maps.Keys(c.types), compareNames) {
		if c.types[n].composite != nil {
			list = append(list, c.types[n])
		}
	}
	return list
}

// reference reads an option that names a declaration of the namespace. It
// reports false if there is none, or its value has been refused.
func (c *checker) reference(t *table, optionName string) (name, diag.Pos, bool) {
	for _, s := range t.settings {
		if parts := option.Reference(s.Value); s.Name == optionName && parts != nil {
			return condition.NameOf(append([]string{c.schema.Namespace}, parts...)...), s.Pos, true
		}
	}
	return name{}, diag.Pos{}, false
}

func (c *checker) attachResult(t *table, q *model.Queue) {
	n, pos, ok := c.reference(t, option.Result)
	if !ok {
		return
	}
	var known []string
	for _, candidate := range c.composites() {
		known = append(known, candidate.name.Local)
	}
	switch typ := c.types[n]; {
	case typ != nil && typ.composite != nil:
		q.Result, typ.composite.used = typ.composite.result, true
		if total := len(q.Columns) + len(q.Result.Fields); total > maxColumns && len(q.Columns) <= maxColumns {
			c.errs.Addf(pos, "%s: has %d columns with those of its result, and the limit is %d; gather some in a jsonb column", t.subject, total, maxColumns)
		}
	case c.unread[n.Local]:
	case n.Namespace == c.schema.Namespace && typ == nil && diag.Suggest(n.Local, known) != "":
		c.errs.Addf(pos, "%s: option result: unknown type %s%s", t.subject, n, diag.Suggest(n.Local, known))
	default:
		c.errs.Addf(pos, "%s: option result: %s is not a composite type of the queues' namespace; declare one, as in CREATE TYPE %s.receipt AS (id text)",
			t.subject, n, quote(c.schema.Namespace))
	}
}

func (c *checker) refuseUnusedResults() {
	for _, t := range c.composites() {
		if !t.composite.used && !c.unread[t.name.Local] {
			t.errorf(t.location, "a composite type can only be a result, and no queue has this one; name it in a queue's result option, or remove it")
		}
	}
}
