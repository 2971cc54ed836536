package declare

import (
	"cmp"
	"go/types"
	"reflect"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/river/bridge"
)

type column struct {
	key, name         string
	sqlType, fallback string
	nullable          bool

	unique       bool // its field is tagged so
	uniqueInside bool // a field within it is
}

func (c column) unbounded() bool {
	return slices.Contains([]string{"text", "bytea", "jsonb"}, c.sqlType) || strings.HasSuffix(c.sqlType, "[]")
}

// field is one that encoding/json writes.
type field struct {
	*types.Var
	tag      bridge.Tag
	depth    int
	indirect bool // it is in an embedded pointer, and absent if that is nil
	hidden   bool // it is in a struct that is not exported, where River reads no tags
	unique   bool
}

func (f field) key() string { return cmp.Or(f.tag.Name, f.Name()) }

// jsonFields flattens embedded structs. Of the fields with one key, only the
// shallowest counts, or among those the only one that is tagged.
func jsonFields(s *types.Struct) []field {
	all := collect(s, field{}, nil)
	return slices.DeleteFunc(slices.Clone(all), func(f field) bool {
		return slices.ContainsFunc(all, func(other field) bool {
			return other != f && other.key() == f.key() && (other.depth < f.depth || other.depth == f.depth && (other.tag.Name != "" || f.tag.Name == ""))
		})
	})
}

func collect(s *types.Struct, outer field, within []*types.Struct) (fields []field) {
	for i := 0; i < s.NumFields() && !slices.Contains(within, s); i++ {
		tags := reflect.StructTag(s.Tag(i))
		f := field{Var: s.Field(i), tag: bridge.ParseTag(tags.Get("json")), depth: outer.depth + 1, indirect: outer.indirect}
		f.hidden = outer.hidden || !f.Exported()
		f.unique = !f.hidden && slices.ContainsFunc(strings.Split(tags.Get("river"), ","), func(word string) bool { return strings.TrimSpace(word) == "unique" })
		inner, isStruct := deref(f.Type()).Underlying().(*types.Struct)
		switch embedded := f.Embedded() && isStruct; {
		case f.tag.Skipped, !f.Exported() && !embedded:
		case embedded && f.tag.Name == "":
			f.indirect = f.indirect || canBeNil(f.Type())
			fields = append(fields, collect(inner, f, append(within, s))...)
		default:
			fields = append(fields, f)
		}
	}
	return fields
}

func (d *draft) readFields() {
	whole := func(why string) {
		d.columns = []column{{name: bridge.Args, sqlType: "jsonb", uniqueInside: tagsUnique(d.args.Type(), nil)}}
		d.Notes = nil
		d.notef(d.args.Pos(), "its arguments are one jsonb column, as %s", why)
	}
	s, isStruct := d.args.Type().Underlying().(*types.Struct)
	if !isStruct || ownJSON(d.args.Type()) {
		whole("their JSON is not that of a plain struct")
		return
	}
	taken := []string{"", bridge.Fold(bridge.Args), bridge.Fold(bridge.ID), bridge.Fold(bridge.Tags), bridge.Fold(bridge.Metadata)}
	for _, f := range jsonFields(s) {
		c := d.columnFor(f)
		if slices.Contains(taken, bridge.Fold(c.name)) || len(c.name) > 63 {
			whole("the key \"" + c.key + "\" can have no column of its own")
			return
		}
		d.columns, taken = append(d.columns, c), append(taken, bridge.Fold(c.name))
	}
}

var zeros = map[string]string{"text": "''", "boolean": "false"}

func (d *draft) columnFor(f field) column {
	t := deref(f.Type())
	c := column{key: f.key(), name: bridge.Column(f.key()), unique: f.unique, uniqueInside: !f.unique && !f.hidden && tagsUnique(t, nil)}
	c.sqlType = scalarType(t)
	if slice, ok := t.Underlying().(*types.Slice); ok && c.sqlType == "" && !ownJSON(t) {
		if element := scalarType(types.Unalias(slice.Elem())); element != "" && element != "bytea" {
			c.sqlType = element + "[]"
		}
	}
	c.sqlType = cmp.Or(c.sqlType, "jsonb")
	c.nullable = f.indirect || canBeNil(f.Type()) || f.tag.Optional
	if _, basic := t.Underlying().(*types.Basic); basic && f.tag.Optional && !f.indirect && !canBeNil(f.Type()) && !ownJSON(t) && !f.tag.Quoted {
		c.nullable, c.fallback = false, cmp.Or(zeros[c.sqlType], "0")
	}
	switch basic, _ := t.Underlying().(*types.Basic); {
	case strings.HasPrefix(c.sqlType, "timestamptz"):
		d.notef(f.Pos(), "%s reaches the worker in UTC, cut to the microsecond; make it text to keep its offset", f.Name())
	case c.sqlType == "bigint" && basic != nil && basic.Kind() == types.Uint64:
		d.notef(f.Pos(), "%s holds only values below 2^63; make it numeric for the rest", f.Name())
	}
	return c
}

var basicTypes = map[types.BasicKind]string{
	types.Bool: "boolean", types.String: "text", types.Float32: "real", types.Float64: "double precision",
	types.Int8: "smallint", types.Uint8: "smallint", types.Int16: "smallint", types.Uint16: "integer", types.Int32: "integer",
	types.Uint32: "bigint", types.Int: "bigint", types.Uint: "bigint", types.Int64: "bigint", types.Uint64: "bigint",
}

// scalarType is the column's type for a value whose JSON is known to be a single one, and otherwise empty.
func scalarType(t types.Type) string {
	switch name := t.String(); {
	case name == "time.Time":
		return "timestamptz"
	case name == "github.com/google/uuid.UUID":
		return "uuid"
	case name == "encoding/json.Number", canBeNil(t) && !isSlice(t), method(t, "MarshalJSON") != nil, method(t, "UnmarshalJSON") != nil:
		return ""
	case ownJSON(t):
		// River may have been given a value, which has none of its pointer's methods.
		if found, _, _ := types.LookupFieldOrMethod(t, false, nil, "MarshalText"); found == nil {
			return ""
		}
		return "text"
	}
	switch t := t.Underlying().(type) {
	case *types.Basic:
		return basicTypes[t.Kind()]
	case *types.Slice:
		if element, ok := t.Elem().Underlying().(*types.Basic); ok && element.Kind() == types.Byte && !ownJSON(t.Elem()) {
			return "bytea"
		}
	}
	return ""
}

func ownJSON(t types.Type) bool {
	return slices.ContainsFunc([]string{"MarshalJSON", "UnmarshalJSON", "MarshalText"}, func(name string) bool { return method(t, name) != nil })
}

func isSlice(t types.Type) bool {
	_, ok := t.Underlying().(*types.Slice)
	return ok
}

func canBeNil(t types.Type) bool {
	switch t.Underlying().(type) {
	case *types.Pointer, *types.Slice, *types.Map, *types.Interface:
		return true
	}
	return false
}

// tagsUnique reports whether a struct has a field that is tagged unique, at any depth.
func tagsUnique(t types.Type, within []*types.Struct) bool {
	s, ok := deref(t).Underlying().(*types.Struct)
	return ok && !slices.Contains(within, s) &&
		slices.ContainsFunc(jsonFields(s), func(f field) bool { return f.unique || !f.hidden && tagsUnique(f.Type(), append(within, s)) })
}
