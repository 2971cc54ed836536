package catalog

import (
	"strings"

	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/sqltype"
)

// Type is the type of an expression: it has no domain and no modifiers. The
// zero Type is that of an expression about which nothing is known.
type Type struct {
	Name  string // in pg_type; empty for an enum
	Enum  *model.Enum
	Array bool
}

// Types that expressions take by their form.
var (
	Unknown = Type{Name: "unknown"} // of a quoted constant, until its context gives it one
	Boolean = Type{Name: "bool"}
	Integer = Type{Name: "int4"}
	Bigint  = Type{Name: "int8"}
	Numeric = Type{Name: "numeric"}
	Text    = Type{Name: "text"}
	Varchar = Type{Name: "varchar"}
)

// Named is the built-in type with this name in pg_type.
func Named(name string) Type {
	element, array := strings.CutPrefix(name, "_")
	return Type{Name: element, Array: array}
}

// Of is the type of an expression that reads a value declared as t.
func Of(t model.Type) Type {
	t = t.Resolve()
	if t.Kind == "" && t.Enum == nil {
		return Type{}
	}
	return Type{Name: sqltype.Internal(t.Kind), Enum: t.Enum, Array: t.Array}
}

// Model is the type as a message would declare it. It has neither Kind nor
// Enum if a message cannot.
func (t Type) Model() model.Type {
	builtin, _ := sqltype.Lookup(t.Name)
	return model.Type{Kind: builtin.Kind, Enum: t.Enum, Array: t.Array}
}

// Element is the type of an array's elements.
func (t Type) Element() Type { return Type{Name: t.Name, Enum: t.Enum} }

// ArrayOf is the type of an array of t.
func (t Type) ArrayOf() Type { return Type{Name: t.Name, Enum: t.Enum, Array: true} }

// String spells the type in SQL.
func (t Type) String() string {
	m := t.Model()
	if m.Kind == "" || m.Kind == model.Char { // plain char would mean char(1)
		m.Kind = model.Kind(t.Name)
	}
	return m.SQL()
}

// category groups the types that convert to each other freely.
type category int

const (
	other category = iota
	boolean
	number
	text
	moment
	span
	network
	enum
	array
	pseudo
)

var categories = map[string]category{
	"bool": boolean, "interval": span, "inet": network, "cidr": network,
	"int2": number, "int4": number, "int8": number, "float4": number, "float8": number, "numeric": number, "regclass": number,
	"text": text, "varchar": text, "bpchar": text, "name": text,
	"date": moment, "time": moment, "timestamp": moment, "timestamptz": moment,
}

var preferred = map[category]string{
	boolean: "bool", number: "float8", text: "text", moment: "timestamptz", span: "interval", network: "inet",
}

func (t Type) category() category {
	switch {
	case t.Array:
		return array
	case t.Enum != nil:
		return enum
	case strings.HasPrefix(t.Name, "any"):
		return pseudo
	}
	return categories[t.Name]
}

func (t Type) preferred() bool { return t.Name != "" && preferred[t.category()] == t.Name }

// IsNumber reports whether t is an integer, a float or numeric.
func (t Type) IsNumber() bool { return t.category() == number && t.Name != "regclass" }

// hasFixedText reports whether no setting changes how a value is written.
func (t Type) hasFixedText() bool {
	c := t.Element().category()
	return c != moment && c != span
}

// Common is the type that the branches of CASE, the elements of ARRAY and the
// like all take. It reports false if there is none.
func Common(types []Type) (Type, bool) {
	common := Unknown
	for _, t := range types {
		switch {
		case t == Unknown:
		case common == Unknown:
			common = t
		case t.category() != common.category():
			return Type{}, false
		case !common.preferred() && implicit(common, t) && !implicit(t, common):
			common = t
		}
	}
	if common == Unknown {
		return Text, true
	}
	for _, t := range types {
		if !implicit(t, common) {
			return Type{}, false
		}
	}
	return common, true
}
