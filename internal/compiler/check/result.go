package check

import (
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/goname"
)

// composite is CREATE TYPE ... AS (...) in the namespace, which a result, a step, a signal or a checkpoint has.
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

func (b *typeBuilder) buildResult(t *userType) {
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
		if field.Type, _ = b.resolve(at, def.TypeName); field.Type.Domain != nil {
			at.errorf(def.TypeName.Location, "a result that broke a domain's constraints would fail the outcomes recorded with it; use %s", field.Type.Resolve().SQL())
		}
		result.Fields = append(result.Fields, field)
	}
	t.composite.result = result
}

func attachResult(d *declarations, t *table, q *model.Queue) {
	n, pos, ok := d.reference(t, option.Result)
	if !ok {
		return
	}
	result, problem := d.useComposite(n)
	if q.Result = result; problem != "" {
		d.errs.Addf(pos, "%s: option result: %s", t.subject, problem)
	} else if result == nil {
		return
	} else if total := len(q.Columns) + len(result.Fields); total > maxColumns && len(q.Columns) <= maxColumns {
		d.errs.Addf(pos, "%s: has %d columns with those of its result, and the limit is %d; gather some in a jsonb column", t.subject, total, maxColumns)
	}
}

// useComposite finds a composite type. If there is none it says why, unless that has been reported.
func (d *declarations) useComposite(n name) (_ *model.Result, problem string) {
	var known []string
	for _, candidate := range d.composites() {
		known = append(known, candidate.name.Local)
	}
	switch typ := d.types[n]; {
	case typ != nil && typ.composite != nil:
		typ.composite.used = true
		return typ.composite.result, ""
	case d.unread[n.Local]:
		return nil, ""
	case n.Namespace == string(d.ns) && typ == nil && diag.Suggest(n.Local, known) != "":
		return nil, fmt.Sprintf("unknown type %s%s", n, diag.Suggest(n.Local, known))
	}
	return nil, fmt.Sprintf("%s is not a composite type of the queues' namespace; declare one, as in CREATE TYPE %s.receipt AS (id text)", n, quote(string(d.ns)))
}

func refuseUnusedResults(d *declarations) {
	for _, t := range d.composites() {
		if !t.composite.used && !d.unread[t.name.Local] {
			t.errorf(t.location, "no queue uses this composite type; name it in a queue's result, checkpoint, steps or signals, or remove it")
		}
	}
}
