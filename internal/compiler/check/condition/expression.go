package condition

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
)

// boolean checks an expression, which may be absent, that must be true or false.
func (c *checker) boolean(s *scope, node *pg.Node, what string) {
	t := c.expression(s, node)
	switch {
	case node.GetRowExpr() != nil:
		c.fail(pgparse.Location(node), "%s needs one boolean, and this is a list; join its parts with AND", what)
	case t == catalog.Unknown:
		c.constant(node, catalog.Boolean)
	case t != catalog.Boolean && t != catalog.Type{}:
		c.fail(pgparse.Location(node), "%s needs a boolean, and this is %s; compare it with something", what, t)
	}
}

func (c *checker) each(s *scope, nodes ...*pg.Node) []catalog.Type {
	types := make([]catalog.Type, len(nodes))
	for i, node := range nodes {
		types[i] = c.expression(s, node)
	}
	return types
}

// expression checks an expression, and returns its type, or zero if that is not known.
func (c *checker) expression(s *scope, node *pg.Node) catalog.Type {
	switch n := node.GetNode().(type) {
	case nil:
	case *pg.Node_AConst:
		return constantType(n.AConst)
	case *pg.Node_ColumnRef:
		return c.column(s, n.ColumnRef)
	case *pg.Node_ParamRef:
		c.fail(n.ParamRef.Location, "a condition has no parameters; write the value, or the name of one of the message's columns")
		return catalog.Unknown
	case *pg.Node_AExpr:
		return c.operation(s, n.AExpr)
	case *pg.Node_FuncCall:
		return c.function(s, n.FuncCall)
	case *pg.Node_TypeCast:
		c.expression(s, n.TypeCast.Arg)
		return c.castType(n.TypeCast.TypeName)
	case *pg.Node_SubLink:
		return c.subquery(s, n.SubLink)
	case *pg.Node_BoolExpr:
		for _, arg := range n.BoolExpr.Args {
			c.boolean(s, arg, strings.TrimSuffix(n.BoolExpr.Boolop.String(), "_EXPR"))
		}
		return catalog.Boolean
	case *pg.Node_BooleanTest:
		c.boolean(s, n.BooleanTest.Arg, strings.ReplaceAll(n.BooleanTest.Booltesttype.String(), "_", " "))
		return catalog.Boolean
	case *pg.Node_NullTest:
		c.expression(s, n.NullTest.Arg)
		return catalog.Boolean
	case *pg.Node_CoalesceExpr:
		return common(c.each(s, n.CoalesceExpr.Args...))
	case *pg.Node_CaseExpr:
		c.expression(s, n.CaseExpr.Arg)
		var results []catalog.Type
		for _, when := range n.CaseExpr.Args {
			results = append(results, c.each(s, when.GetCaseWhen().Expr, when.GetCaseWhen().Result)[1])
		}
		if n.CaseExpr.Defresult != nil {
			results = append(results, c.expression(s, n.CaseExpr.Defresult))
		}
		return common(results)
	default:
		c.below(s, node)
	}
	return catalog.Type{}
}

// below checks the expressions inside one whose own form needs no check.
func (c *checker) below(s *scope, root proto.Message) {
	pgparse.Walk(root, func(m proto.Message) bool {
		node, ok := m.(*pg.Node)
		if ok && m != root {
			c.expression(s, node)
		}
		return !ok || m == root
	})
}

func constantType(n *pg.A_Const) catalog.Type {
	switch v := n.Val.(type) {
	case *pg.A_Const_Sval:
		return catalog.Unknown
	case *pg.A_Const_Boolval:
		return catalog.Boolean
	case *pg.A_Const_Ival:
		return catalog.Integer
	case *pg.A_Const_Fval:
		if _, err := strconv.ParseInt(v.Fval.Fval, 0, 64); err == nil {
			return catalog.Bigint
		}
		return catalog.Numeric
	}
	return catalog.Type{}
}

func common(types []catalog.Type) catalog.Type {
	if t, ok := catalog.Common(types); ok && known(types) {
		return t
	}
	return catalog.Type{}
}

func (c *checker) subquery(s *scope, n *pg.SubLink) catalog.Type {
	left, out := c.expression(s, n.Testexpr), c.query(s, n.Subselect)
	if n.SubLinkType == pg.SubLinkType_EXISTS_SUBLINK {
		c.dropStar(n.Subselect.GetSelectStmt())
		return catalog.Boolean
	}
	var only catalog.Type
	if len(out.list) == 1 && !out.open {
		only = out.list[0].typ
	}
	switch n.SubLinkType {
	case pg.SubLinkType_EXPR_SUBLINK:
		return only
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		if len(out.list) > 1 && known([]catalog.Type{left}) {
			c.fail(n.Location, "one value is compared with a query of %d columns; select one", len(out.list))
		}
		op := pgparse.Strings(n.OperName)
		if len(op) == 0 {
			op = []string{"="}
		}
		c.apply(op, n.Location, operand{n.Testexpr, left}, operand{typ: only})
		return catalog.Boolean
	}
	return catalog.Type{}
}

// dropStar turns the SELECT * of EXISTS into SELECT 1. sqlc would list the
// columns, and the claim would then fail once any of them was dropped.
func (c *checker) dropStar(n *pg.SelectStmt) {
	if len(n.GetTargetList()) != 1 || len(n.SortClause)+len(n.GroupClause)+len(n.DistinctClause) > 0 {
		return
	}
	if ref := n.TargetList[0].GetResTarget().Val.GetColumnRef(); len(ref.GetFields()) == 1 && ref.Fields[0].GetAStar() != nil {
		c.stars = append(c.stars, ref.Location)
	}
}
