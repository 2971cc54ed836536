package condition

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/sqltype"
)

// Name is the name of a table, view or type.
type Name struct{ Namespace, Local string }

func (n Name) String() string { return sqltext.Name(n.Namespace, n.Local) }

// NameOf reads a possibly qualified name. An unqualified one is in public.
func NameOf(parts ...string) Name {
	parts = append([]string{"", ""}, parts...)
	return Name{cmp.Or(parts[len(parts)-2], "public"), parts[len(parts)-1]}
}

// RelationName is the name of a table or view.
func RelationName(r *pg.RangeVar) Name { return NameOf(r.GetSchemaname(), r.GetRelname()) }

// Declarations answers for what a Schema does not follow itself.
type Declarations interface {
	// Type reports whether a type is declared, and gives the labels of an enum.
	Type(Name) (labels []string, declared bool)
	// BuiltOnQueue reports whether a relation of the application's reads a queue.
	BuiltOnQueue(Name) bool
	// Unread reports whether a statement with a syntax error may declare the name.
	Unread(Name) bool
	// Skipped is the end of an error about an unknown name, if a skipped statement may declare it.
	Skipped(name string) string
}

// Schema is what conditions can read.
type Schema struct {
	Namespace    string // of the queues
	declarations Declarations
	relations    map[Name]*relation
}

// NewSchema returns a schema with no tables.
func NewSchema(namespace string, declarations Declarations) *Schema {
	return &Schema{namespace, declarations, map[Name]*relation{}}
}

// relation is a table or view.
type relation struct {
	name    Name
	own     columns
	parents []*relation // whose columns it has too
	reads   []*relation // those that take it along when they are dropped
}

func (r *relation) columns() columns {
	var all columns
	for _, parent := range r.parents {
		all = all.merge(parent.columns())
	}
	return all.merge(r.own)
}

type column struct {
	name string
	typ  catalog.Type // zero if it is not known
	// private marks the runtime's part of the message's row, which the claim itself changes.
	private bool
}

// columns are those of a relation or query.
type columns struct {
	list []column
	open bool // there may be others
}

func (c columns) index(name string) int {
	return slices.IndexFunc(c.list, func(col column) bool { return col.name == name })
}

func (c columns) concat(other columns) columns {
	return columns{slices.Concat(c.list, other.list), c.open || other.open}
}

// merge is concat without the names that c already has.
func (c columns) merge(other columns) columns { return c.concat(other.without(c)) }

func (c columns) without(other columns) columns {
	return columns{slices.DeleteFunc(slices.Clone(c.list), func(col column) bool { return other.index(col.name) >= 0 }), c.open}
}

// renamed applies a list of aliases, which go by position.
func (c columns) renamed(aliases []*pg.Node) columns {
	if c.open && len(aliases) > 0 {
		c.list = nil // positions are not known
	}
	c.list = slices.Clone(c.list)
	for i, alias := range pgparse.Strings(aliases) {
		if i == len(c.list) {
			c.list = append(c.list, column{})
		}
		c.list[i].name = alias
	}
	return c
}

func (c columns) names() []string {
	var names []string
	for _, col := range c.list {
		if !col.private && !slices.Contains(names, col.name) {
			names = append(names, col.name)
		}
	}
	return names
}

// AddQueue lets conditions read a queue's table.
func (s *Schema) AddQueue(q *model.Queue) {
	r := &relation{name: Name{s.Namespace, q.Name}}
	for _, col := range q.Columns {
		r.own.list = append(r.own.list, column{name: col.Name, typ: catalog.Of(col.Type)})
	}
	state := &model.Enum{Namespace: s.Namespace, Name: layout.StateType, Labels: labels(layout.States())}
	for _, col := range layout.Tables(s.Namespace, &model.Queue{Options: q.Options, Key: q.Key})[0].Columns {
		t := model.Type{Kind: model.Kind(col.Type)}
		switch col.Type {
		case storage.Serial:
			t.Kind = model.Bigint
		case sqltext.Name(s.Namespace, layout.StateType):
			t = model.Type{Enum: state}
		}
		r.own.list = append(r.own.list, column{name: col.Name, typ: catalog.Of(t)})
	}
	if q.Result != nil {
		for _, field := range q.Result.Fields {
			r.own.list = append(r.own.list, column{name: model.ResultColumn(field), typ: catalog.Of(field.Type)})
		}
	}
	s.relations[r.name] = r
}

var readable = []string{"q_id", "q_attempt", "q_enqueued_at"}

// messageColumns are those of the row that the queue's own condition is about.
func (s *Schema) messageColumns(q *model.Queue) columns {
	row := s.relations[Name{s.Namespace, q.Name}].columns()
	for i, col := range row.list {
		declared := slices.ContainsFunc(q.Columns, func(c *model.Column) bool { return c.Name == col.name })
		row.list[i].private = !declared && !slices.Contains(readable, col.name)
	}
	return row
}

var serials = map[string]string{"smallserial": "int2", "serial": "int4", "bigserial": "int8"}

// typeOf knows built-in types and enums. An enum's labels are looked up when
// they are needed, as later migrations may add some.
func (s *Schema) typeOf(n *pg.TypeName) catalog.Type {
	parts := pgparse.Strings(n.GetNames())
	name, array := NameOf(parts...), len(n.GetArrayBounds()) > 0
	if t, ok := sqltype.Lookup(cmp.Or(serials[name.Local], name.Local)); ok && (len(parts) == 1 || name.Namespace == "pg_catalog") {
		t.Array = t.Array || array
		return catalog.Of(t)
	}
	if values, _ := s.declarations.Type(name); len(values) > 0 {
		return catalog.Type{Enum: &model.Enum{Namespace: name.Namespace, Name: name.Local}, Array: array}
	}
	return catalog.Type{}
}

func labels(values []string) []model.Label {
	list := make([]model.Label, len(values))
	for i, value := range values {
		list[i].Value = value
	}
	return list
}
