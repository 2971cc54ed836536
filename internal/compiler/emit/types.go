package emit

import (
	"fmt"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/emit/gotype"
	"github.com/qgen-go/qgen/internal/store/model"
)

// goValue is how a value that is not NULL looks in Go.
type goValue struct {
	name  string
	codec string // an expression of type glue.Codec[name]
	slice bool   // nil can stand for NULL
	// direct is set if sqlc reads the column as this type, and that cannot fail.
	direct bool
}

var goValues = map[model.Kind]goValue{
	model.Smallint:    {name: "int16", codec: "glue.Integer[int16]()", direct: true},
	model.Integer:     {name: "int32", codec: "glue.Integer[int32]()", direct: true},
	model.Bigint:      {name: "int64", codec: "glue.Integer[int64]()", direct: true},
	model.Real:        {name: "float32", codec: "glue.Real()", direct: true},
	model.Double:      {name: "float64", codec: "glue.Double()", direct: true},
	model.Boolean:     {name: "bool", codec: "glue.Boolean()", direct: true},
	model.Text:        {name: "string", codec: "glue.Text(0)", direct: true},
	model.Bytea:       {name: "[]byte", codec: "glue.Bytea()", direct: true, slice: true},
	model.Numeric:     {name: "string"},
	model.Varchar:     {name: "string"},
	model.Char:        {name: "string"},
	model.UUID:        {name: "uuid.UUID", codec: "glue.UUID[uuid.UUID]()"},
	model.Date:        {name: "time.Time", codec: "glue.Date()"},
	model.Time:        {name: "time.Duration", codec: "glue.Time()"},
	model.Timestamp:   {name: "time.Time", codec: "glue.Timestamp()"},
	model.Timestamptz: {name: "time.Time", codec: "glue.Timestamptz()"},
	model.Interval:    {name: "time.Duration", codec: "glue.Interval()"},
	model.JSON:        {name: "json.RawMessage", codec: "glue.RawJSON(false)", slice: true},
	model.JSONB:       {name: "json.RawMessage", codec: "glue.RawJSON(true)", slice: true},
	model.Inet:        {name: "netip.Addr", codec: "glue.Inet()"},
	model.Cidr:        {name: "netip.Prefix", codec: "glue.Cidr()"},
}

// elementValue is the Go form of a resolved type or, if it is an array, of its elements.
func elementValue(t model.Type) goValue {
	if t.Enum != nil {
		labels := make([]string, len(t.Enum.Labels))
		for i, label := range t.Enum.Labels {
			labels[i] = label.GoName
		}
		return goValue{name: t.Enum.GoName, codec: fmt.Sprintf("glue.Enum[%s](%s)", t.Enum.GoName, strings.Join(labels, ", "))}
	}
	var modifiers [2]int
	copy(modifiers[:], t.Modifiers)
	value := goValues[t.Kind]
	switch t.Kind {
	case model.Numeric:
		value.codec = fmt.Sprintf("glue.Numeric(%d, %d)", modifiers[0], modifiers[1])
	case model.Varchar:
		value.codec = fmt.Sprintf("glue.Text(%d)", modifiers[0])
	case model.Char:
		value.codec = fmt.Sprintf("glue.Char(%d)", max(modifiers[0], 1))
	}
	return value
}

// columnValue is the Go form of a column, whose route is zero unless it has a type of the user's.
func columnValue(c *model.Column, route gotype.Route, imports *imports) goValue {
	t := c.Type.Resolve()
	value := elementValue(t)
	value.direct = value.direct && c.Type.Domain == nil
	if c.GoType != nil {
		name := c.GoType.Name
		if c.GoType.Import != "" {
			name = imports.name(c.GoType.Import, route.Package) + "." + name
		}
		value = goValue{name: name, codec: userCodec(name, value, t.Kind, route.Via)}
	}
	if t.Array {
		return goValue{name: "[]" + value.name, codec: "glue.Array(" + value.codec + ")", slice: true}
	}
	return value
}

func userCodec(name string, base goValue, kind model.Kind, via gotype.Via) string {
	if kind == model.UUID {
		base = goValue{name: "[16]byte", codec: "glue.UUID[[16]byte]()"} // spares the import
	}
	switch via {
	case gotype.JSON:
		return fmt.Sprintf("glue.JSON[%s](%t)", name, kind == model.JSONB)
	case gotype.Prefix:
		return "glue.InetPrefix()"
	case gotype.Scanner:
		return fmt.Sprintf("glue.Scanned[%s](%s)", name, base.codec)
	case gotype.Marshaler:
		return fmt.Sprintf("glue.Marshaled[%s](%s)", name, base.codec)
	}
	return fmt.Sprintf("glue.Convert(%[3]s,\nfunc(v %[1]s) %[2]s { return %[2]s(v) },\nfunc(v %[2]s) %[1]s { return %[1]s(v) })", name, base.name, base.codec)
}
