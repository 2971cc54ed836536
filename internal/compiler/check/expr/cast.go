package expr

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/sqltype"
)

// castType is the declared type that a cast names, if it names one, and the
// type of its result.
func (c *compiler) castType(n *pg.TypeName) (model.Type, catalog.Type) {
	// These are the types of some arguments, though no column can have them.
	names := slices.DeleteFunc(pgparse.Strings(n.Names), func(name string) bool { return name == "pg_catalog" })
	if len(names) == 1 && len(n.Typmods) == 0 && slices.Contains([]string{"bpchar", "name", "regclass", "jsonpath"}, names[0]) {
		return model.Type{}, catalog.Type{Name: names[0], Array: len(n.ArrayBounds) > 0}
	}
	t, _ := c.Type(n)
	return t, catalog.Of(t)
}

func (c *compiler) cast(n *pg.TypeCast, at int32) value {
	declared, to := c.castType(n.TypeName)
	if to == (catalog.Type{}) {
		return value{sql: "?", binds: atom, at: at}
	}
	v := c.compileAs(n.Arg, to)
	if declared.Domain == nil && len(declared.Modifiers) == 0 {
		return v
	}
	if v.bare != nil {
		v = *v.bare
	}
	return declaredAs(value{sql: v.operand(atom) + "::" + declared.SQL(), binds: atom}, declared)
}

// compileAs compiles the operand of a cast. The elements of ARRAY[...] take
// their type straight from the cast, and not first from each other.
func (c *compiler) compileAs(node *pg.Node, to catalog.Type) value {
	if array := node.GetAArrayExpr(); array != nil && to.Array {
		return c.array(array, to.Element())
	}
	return c.convert(c.compile(node), to)
}

// convert makes a conversion explicit.
func (c *compiler) convert(v value, to catalog.Type) value {
	context, immutable := catalog.Cast(v.typ, to)
	switch {
	case v.typ == to:
		return v
	case v.opaque():
		return converted(v, to, false)
	case context == catalog.Never:
		return c.fail(v.at, "%s cannot be cast to %s", v.typ, to)
	case v.null:
		nothing := null
		nothing.at = v.at
		return converted(nothing, to, true)
	case v.typ == catalog.Unknown, v.constant != nil && v.typ == catalog.Varchar && to == catalog.Text:
		return c.literal(v, to)
	case v.elements != nil && to.Array:
		return c.arrayOf(v, to.Element())
	case v.constant != nil && v.typ.IsNumber() && to.IsNumber():
		return c.convertNumber(v, to, context == catalog.Implicit)
	case !immutable:
		c.mutable(v.at, "a cast from "+v.typ.String()+" to "+to.String(), "compare values of one type, or use AT TIME ZONE 'UTC'")
	}
	return converted(v, to, context == catalog.Implicit)
}

// convertNumber checks the range of a constant. A cast may round a fraction.
func (c *compiler) convertNumber(v value, to catalog.Type, implicit bool) value {
	_, err := sqltype.Canonical(to.Model(), *v.constant)
	if err != nil && (implicit || !strings.Contains(*v.constant, ".")) {
		return c.fail(v.at, "%s does not fit %s: %v", v.shown(), to, err)
	}
	return converted(v, to, implicit)
}

// converted writes a cast. One that is implicit keeps the value, and so keeps
// what is known about it.
func converted(v value, to catalog.Type, implicit bool) value {
	out := value{sql: v.operand(atom) + "::" + to.String(), binds: atom, typ: to, at: v.at}
	if implicit {
		out.bare, out.constant, out.null, out.column = &v, v.constant, v.null, v.column
	}
	return out
}

func (c *compiler) convertAll(values []value, to func(i int) catalog.Type) []value {
	out := make([]value, len(values))
	for i, v := range values {
		out[i] = c.convert(v, to(i))
	}
	return out
}

// unify converts values to their common type, which is zero if there is none.
func (c *compiler) unify(what string, values []value, at int32) ([]value, catalog.Type) {
	if slices.ContainsFunc(values, value.opaque) {
		return values, catalog.Type{}
	}
	common, ok := catalog.Common(typesOf(values))
	if !ok {
		c.fail(at, "%s mixes the types %s; cast them to one", what, typeList(slices.Compact(typesOf(values))))
		return values, catalog.Type{}
	}
	return c.convertAll(values, func(int) catalog.Type { return common }), common
}
