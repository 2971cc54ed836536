package condition

import (
	"cmp"
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
)

// query checks a subquery, and returns its columns.
func (c *checker) query(outer *scope, node *pg.Node) columns {
	if node.GetSelectStmt() == nil {
		c.fail(pgparse.Location(node), "a condition only reads; change data in the handler")
		return columns{open: true}
	}
	return c.selection(outer, node.GetSelectStmt())
}

func (c *checker) selection(outer *scope, n *pg.SelectStmt) columns {
	if len(n.LockingClause) > 0 {
		c.fail(start(n), "a claim never waits for a lock; remove FOR UPDATE or FOR SHARE from this query")
	}
	if n.IntoClause != nil {
		c.fail(n.IntoClause.Rel.Location, "a condition only reads; remove INTO")
	}
	s := &scope{outer: c.with(outer, n.WithClause)}
	for _, item := range n.FromClause {
		s.add(c.from(s, item))
	}
	var out columns
	switch {
	case n.Larg != nil:
		out = untyped(c.selection(s.outer, n.Larg))
		c.selection(s.outer, n.Rarg)
		s.columns = out
	case len(n.ValuesLists) > 0:
		c.each(s, n.ValuesLists...)
		for i := range n.ValuesLists[0].GetList().GetItems() {
			out.list = append(out.list, column{name: fmt.Sprintf("column%d", i+1)})
		}
		s.columns = out
	default:
		out = c.targets(s, n.TargetList)
	}
	c.boolean(s, n.WhereClause, "WHERE")
	c.boolean(s, n.HavingClause, "HAVING")
	c.each(s, n.LimitCount, n.LimitOffset)
	c.each(s, n.WindowClause...)
	// These clauses can also name the query's own columns.
	sorted := &scope{outer: s.outer, sources: s.sources, columns: untyped(s.columns.without(out).concat(distinct(out)))}
	c.each(sorted, slices.Concat(n.GroupClause, n.SortClause, n.DistinctClause)...)
	return out
}

// start is the location of a query's first column, as SELECT itself has none.
func start(n *pg.SelectStmt) int32 {
	for _, node := range slices.Concat(n.TargetList, n.FromClause) {
		return pgparse.Location(node)
	}
	return 0
}

func untyped(c columns) columns {
	c.list = slices.Clone(c.list)
	for i := range c.list {
		c.list[i].typ = catalog.Type{}
	}
	return c
}

func distinct(c columns) columns {
	out := columns{open: c.open}
	for _, col := range c.list {
		out = out.merge(columns{list: []column{col}})
	}
	return out
}

// with follows the queries of WITH, which only a view can have.
func (c *checker) with(outer *scope, clause *pg.WithClause) *scope {
	if clause == nil {
		return outer
	}
	c.fail(clause.Location, "sqlc cannot follow a WITH inside a condition; use a subquery in FROM, or a view of the application's")
	s := &scope{outer: outer, ctes: map[string]columns{}}
	if clause.Recursive {
		for _, node := range clause.Ctes {
			s.ctes[node.GetCommonTableExpr().Ctename] = columns{open: true}
		}
	}
	for _, node := range clause.Ctes {
		cte := node.GetCommonTableExpr()
		out := c.query(s, cte.Ctequery).renamed(cte.Aliascolnames)
		out.open = out.open || cte.SearchClause != nil || cte.CycleClause != nil
		s.ctes[cte.Ctename] = out
	}
	return s
}

func (c *checker) targets(s *scope, targets []*pg.Node) columns {
	var out columns
	for _, node := range targets {
		target := node.GetResTarget()
		t := c.expression(s, target.Val)
		if t == catalog.Unknown {
			t = catalog.Type{}
		}
		parts := pgparse.Strings(target.Val.GetColumnRef().GetFields())
		name := cmp.Or(target.Name, impliedName(target.Val))
		switch {
		case name != "":
			out.list = append(out.list, column{name: name, typ: t})
		case len(parts) == 1:
			out = out.concat(s.columns)
		case len(parts) > 1 && s.source(parts[:len(parts)-1]) != nil:
			out = out.concat(s.source(parts[:len(parts)-1]).columns)
		default:
			out.open = true
		}
	}
	return out
}

// impliedName is what PostgreSQL calls a column that has no alias. It is empty
// for a star, and where the rule is not followed here.
func impliedName(node *pg.Node) string {
	switch n := node.GetNode().(type) {
	case *pg.Node_ColumnRef:
		return NameOf(pgparse.Strings(n.ColumnRef.Fields)...).Local
	case *pg.Node_FuncCall:
		return NameOf(pgparse.Strings(n.FuncCall.Funcname)...).Local
	case *pg.Node_TypeCast:
		if n.TypeCast.Arg.GetColumnRef() != nil {
			return impliedName(n.TypeCast.Arg)
		}
	case *pg.Node_AConst, *pg.Node_BoolExpr, *pg.Node_NullTest:
		return "?column?"
	case *pg.Node_AExpr:
		if n.AExpr.Kind != pg.A_Expr_Kind_AEXPR_NULLIF {
			return "?column?"
		}
	}
	return ""
}
