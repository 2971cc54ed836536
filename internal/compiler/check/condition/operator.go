package condition

import (
	"errors"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/sqltype"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// comparisons are the operators that the catalog has in full for the types that it knows.
var comparisons = strings.Fields("= <> < <= > >= ~~ !~~ ~~* !~~*")

type operand struct {
	node *pg.Node // nil if it is not one expression
	typ  catalog.Type
}

func known(types []catalog.Type) bool { return !slices.Contains(types, catalog.Type{}) }

func (c *checker) operation(s *scope, n *pg.A_Expr) catalog.Type {
	op := pgparse.Strings(n.Name)
	if slices.Contains(op, "@") {
		c.fail(n.Location, "sqlc would read @ as a parameter, and a condition has none; for an absolute value, use abs()")
		if n.Rexpr.GetColumnRef() != nil {
			return catalog.Unknown
		}
		return catalog.Type{}
	}
	left := operand{n.Lexpr, c.expression(s, n.Lexpr)}
	if list := n.Rexpr.GetList(); list != nil {
		if n.Kind != pg.A_Expr_Kind_AEXPR_IN {
			op = []string{"<="} // BETWEEN
		}
		for _, item := range list.Items {
			c.apply(op, n.Location, left, operand{item, c.expression(s, item)})
		}
		return catalog.Boolean
	}
	right := operand{n.Rexpr, c.expression(s, n.Rexpr)}
	switch n.Kind {
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		if right.typ.Array {
			c.apply(op, n.Location, left, operand{typ: right.typ.Element()})
		}
		return catalog.Boolean
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		c.apply(op, n.Location, left, right)
		return catalog.Type{}
	}
	return c.apply(op, n.Location, left, right)
}

// apply returns the type of an infix operator's result, and reports a comparison that cannot work.
func (c *checker) apply(name []string, at int32, left, right operand) catalog.Type {
	if len(name) > 1 {
		c.use(NameOf(name...).Namespace)
		return catalog.Type{}
	}
	compares := slices.Contains(comparisons, name[0])
	if left.typ.Enum != nil && right.typ.Enum != nil {
		right.typ.Enum = left.typ.Enum // under two names they may still be one type, which was renamed
	}
	types := []catalog.Type{left.typ, right.typ}
	if known(types) {
		call, err := catalog.Choose(catalog.Operator(name[0]), types, true)
		switch {
		case err == nil && compares:
			c.constant(left.node, call.Args[0])
			c.constant(right.node, call.Args[1])
		case err == nil:
			return call.Returns
		case compares && errors.Is(err, catalog.ErrNoMatch) && strings.Contains(name[0], "~"):
			c.fail(at, "LIKE needs text on both sides; add a cast")
		case compares && errors.Is(err, catalog.ErrNoMatch):
			c.fail(at, "%s cannot be compared with %s; check the columns, or add a cast", left.typ, right.typ)
		}
	}
	if compares {
		return catalog.Boolean
	}
	return catalog.Type{}
}

// constant reports a quoted constant that is no value of the type that it is given.
func (c *checker) constant(node *pg.Node, t catalog.Type) {
	text := node.GetAConst().GetSval()
	if text == nil || t.Array || t.Enum == nil && t != catalog.Boolean && !t.IsNumber() {
		return
	}
	declared := t.Model()
	if e := t.Enum; e != nil && e.Labels == nil {
		values, _ := c.schema.declarations.Type(Name{e.Namespace, e.Name})
		if len(values) == 0 {
			return
		}
		declared.Enum = &model.Enum{Namespace: e.Namespace, Name: e.Name, Labels: labels(values)}
	}
	if _, err := sqltype.Canonical(declared, text.Sval); err != nil {
		c.fail(node.GetAConst().Location, "%s is not a valid %s: %v", sqltext.String(plaintext.Cut(text.Sval, 60)), t, err)
	}
}
