package expr

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
)

// array compiles ARRAY[...]. If element is unknown, the elements decide it.
func (c *compiler) array(n *pg.A_ArrayExpr, element catalog.Type) value {
	before := c.refs
	v := value{elements: c.compileAll(n.Elements), at: n.Location}
	v.varying = c.refs > before
	switch {
	case slices.ContainsFunc(v.elements, func(e value) bool { return e.typ.Array }):
		return c.fail(n.Location, "an array can have only one dimension")
	case element != catalog.Unknown:
	case len(v.elements) == 0:
		return c.fail(n.Location, "an empty ARRAY[] has no type; write '{}'")
	default:
		if v.elements, element = c.unify("ARRAY", v.elements, n.Location); element == (catalog.Type{}) {
			return value{sql: "ARRAY[" + list(v.elements) + "]", binds: atom}
		}
	}
	return c.arrayOf(v, element)
}

// arrayOf converts the elements of ARRAY[...], and writes it with a cast
// unless they would have that type in common anyway.
func (c *compiler) arrayOf(v value, element catalog.Type) value {
	v.elements = c.convertAll(v.elements, func(int) catalog.Type { return element })
	bare := simplest(v.elements, func([]catalog.Type) bool { return true })
	v.sql, v.binds, v.typ = "ARRAY["+list(bare)+"]", atom, element.ArrayOf()
	if len(bare) == 0 || !sharing(element)(typesOf(bare)) || slices.ContainsFunc(bare, isDomain) {
		v.sql += "::" + v.typ.String()
	}
	return v
}

// in rewrites IN as PostgreSQL does: several constants become = ANY, and any
// other item a comparison of its own.
func (c *compiler) in(n *pg.A_Expr, op string) value {
	left := c.compile(n.Lexpr)
	var all, fixed, varying []value
	for _, node := range n.Rexpr.GetList().Items {
		before := c.refs
		item := c.compile(node)
		if all = append(all, item); c.refs > before {
			varying = append(varying, item)
		} else {
			fixed = append(fixed, item)
		}
	}
	var terms []value
	types := typesOf(append([]value{left}, fixed...))
	common, ok := catalog.Common(types)
	if len(fixed) > 1 && ok && !common.Array && !slices.Contains(types, catalog.Type{}) {
		terms = append(terms, c.quantified(op, left, c.arrayOf(value{elements: fixed}, common), op != "=", n.Location))
		all = varying
	}
	for _, item := range all {
		terms = append(terms, c.infix(op, left, item, n.Location))
	}
	if op == "=" {
		return join(or, terms...)
	}
	return join(and, terms...)
}

// quantified compiles op ANY or op ALL, and writes it with IN if that is the same.
func (c *compiler) quantified(op string, left, right value, all bool, at int32) value {
	args := []value{left, right}
	if !right.opaque() && right.typ != catalog.Unknown && !right.typ.Array {
		return c.fail(right.at, "ANY and ALL need an array, and this is %s", right.typ)
	}
	if call, ok := c.choose(operator(op), []catalog.Type{left.typ, right.typ.Element()}, at); ok {
		if call.Returns != catalog.Boolean || call.Args[1].Array {
			return c.fail(at, "ANY and ALL need an operator that compares single values")
		}
		args = []value{c.convert(left, call.Args[0]), c.convert(right, call.Args[1].ArrayOf())}
		for _, item := range args[1].elements {
			c.compared(op, args[0], item)
		}
		if in, ok := asIn(op, all, call, args[0], args[1]); ok {
			return in
		}
		args = simplest(args, func(types []catalog.Type) bool {
			return operator(op).chooses(call, []catalog.Type{types[0], types[1].Element()})
		})
	}
	word := " ANY ("
	if all {
		word = " ALL ("
	}
	// Whatever the operator, the whole binds no less tightly than a comparison.
	return value{sql: args[0].operand(unary) + " " + spelling(op) + word + args[1].sql + ")", binds: comparison, typ: catalog.Boolean}
}

func asIn(op string, all bool, call catalog.Call, left, array value) (value, bool) {
	word := " IN ("
	if all {
		word = " NOT IN ("
	}
	if op != "=" && op != "<>" || all != (op == "<>") || len(array.elements) < 2 || array.varying {
		return value{}, false
	}
	same := func(types []catalog.Type) bool {
		common, _ := catalog.Common(types)
		keeps := common == call.Args[1] || common == catalog.Varchar && call.Args[1] == catalog.Text
		return keeps && operator(op).chooses(call, []catalog.Type{types[0], common})
	}
	items := simplest(append([]value{left}, array.elements...), same)
	sql := items[0].operand(otherOperator) + word + list(items[1:]) + ")"
	return value{sql: sql, binds: like, typ: catalog.Boolean}, same(typesOf(items))
}

// subscript compiles a[i] and a[i:j].
func (c *compiler) subscript(n *pg.A_Indirection, at int32) value {
	v := c.compile(n.Arg)
	indices := n.Indirection[0].GetAIndices()
	if len(n.Indirection) > 1 || indices == nil || !v.typ.Array && !v.opaque() {
		return c.fail(at, "only an array can have a subscript, and only one; for jsonb, use ->")
	}
	bound := func(node *pg.Node) string {
		if node == nil {
			return ""
		}
		i := c.compile(node)
		if i.typ != catalog.Unknown && !i.typ.IsNumber() && !i.opaque() {
			return c.fail(i.at, "a subscript must be a number, and this is %s", i.typ).sql
		}
		return c.convert(i, catalog.Integer).sql
	}
	out := value{sql: "(" + v.sql + ")[", binds: atom, typ: v.typ.Element()}
	if v.column != nil && !strings.Contains(v.sql, "::") {
		out.sql = v.sql + "["
	}
	if indices.IsSlice {
		out.sql, out.typ = out.sql+bound(indices.Lidx)+" : ", v.typ
	}
	out.sql += bound(indices.Uidx) + "]"
	return out
}
