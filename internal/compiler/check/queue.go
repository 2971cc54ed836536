package check

import (
	"maps"
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
	"github.com/qgen-go/qgen/internal/text/goname"
)

// maxColumns leaves room for qgen's own under PostgreSQL's limit of 1600.
const maxColumns = 1500

// buildColumns gives a queue with a table's name and columns.
func buildColumns(types *typeBuilder, t *table) *model.Queue {
	q := &model.Queue{Pos: t.Pos(t.relation.Location), Name: t.relation.Relname, Doc: t.doc}
	if checkQueueName(t.site, t.relation) {
		q.GoName = goname.Exported(q.Name)
	}
	if len(t.columns) > maxColumns {
		t.errorf(t.relation.Location, "has %d columns, and the limit is %d; gather some in a jsonb column", len(t.columns), maxColumns)
	}
	for _, declared := range t.columns {
		def := declared.def
		at := t.column(def.Colname)
		col := &model.Column{Pos: t.Pos(def.Location), Name: def.Colname, GoName: goname.Exported(def.Colname), Doc: declared.doc, NotNull: declared.notNull}
		checkColumnName(at, def.Location, col)
		col.Type, _ = types.resolve(at, def.TypeName)
		col.Default = types.constraints.buildDefault(declared.fallback, col)
		q.Columns = append(q.Columns, col)
	}
	return q
}

func buildQueue(d *declarations, types *typeBuilder, t *table) *model.Queue {
	unique := t.uniqueColumns()
	q := buildColumns(types, t)
	q.Checks = types.constraints.buildChecks(q.Name, q.Name, q.Columns, t.checks)
	t.buildUnique(q, unique)
	for _, refusal := range option.Apply(q, t.settings) {
		d.errs.Addf(refusal.Pos, "%s: %s", t.subject, refusal.Message)
	}
	attachResult(d, t, q)
	return q
}

// attachGoTypes applies the types setting of qgen.yaml.
func attachGoTypes(d *declarations, s *model.Schema, overrides []project.TypeOverride) {
	queues := map[string]*model.Queue{}
	for _, q := range s.Queues {
		queues[q.Name] = q
	}
	for _, l := range s.Limits { // whose columns have Go types too
		queues[l.Name] = &model.Queue{Columns: l.Columns}
	}
	for _, o := range overrides {
		q := queues[o.Queue]
		if q == nil {
			if !d.unread[o.Queue] {
				d.errs.Addf(o.Pos, "types: unknown queue %q%s", o.Queue, diag.Suggest(o.Queue, slices.Collect(maps.Keys(queues))))
			}
			continue
		}
		names := make([]string, len(q.Columns))
		for i, col := range q.Columns {
			names[i] = col.Name
		}
		switch i := slices.Index(names, o.Column); {
		case i < 0:
			d.errs.Addf(o.Pos, "types: %s has no column %q%s", o.Queue, o.Column, diag.Expected(o.Column, names))
		case q.Columns[i].GoType != nil:
			d.errs.Addf(o.Pos, "types: %s.%s is set twice; remove one", o.Queue, o.Column)
		default:
			q.Columns[i].GoType = &o.Type
		}
	}
}
