package condition

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// from checks an item of FROM, and returns the names that it brings. Before
// has those of the items to its left, which LATERAL can see.
func (c *checker) from(before *scope, item *pg.Node) *scope {
	switch n := item.Node.(type) {
	case *pg.Node_RangeVar:
		return aliased(c.table(before, n.RangeVar), n.RangeVar.Alias)
	case *pg.Node_JoinExpr:
		return c.join(before, n.JoinExpr)
	case *pg.Node_RangeSubselect:
		if !n.RangeSubselect.Lateral {
			before = before.outer
		}
		if n.RangeSubselect.Alias == nil {
			c.fail(start(n.RangeSubselect.Subquery.GetSelectStmt()), "before PostgreSQL 16, a query in FROM needs an alias; add one")
		}
		return aliased(source{columns: c.query(before, n.RangeSubselect.Subquery)}, n.RangeSubselect.Alias)
	case *pg.Node_RangeFunction:
		c.each(before, n.RangeFunction.Functions...)
		name := impliedName(n.RangeFunction.Functions[0].GetList().GetItems()[0])
		return aliased(source{Name{Local: name}, columns{open: true}}, n.RangeFunction.Alias)
	}
	c.fail(pgparse.Location(item), "FROM can have tables, joins, subqueries and functions; put anything else in a view of the application's")
	return &scope{columns: columns{open: true}}
}

func aliased(src source, alias *pg.Alias) *scope {
	if alias != nil {
		src = source{Name{Local: alias.Aliasname}, src.columns.renamed(alias.Colnames)}
	}
	return &scope{sources: []source{src}, columns: src.columns}
}

func (c *checker) join(before *scope, n *pg.JoinExpr) *scope {
	left := c.from(before, n.Larg)
	lateral := &scope{outer: before.outer}
	lateral.add(before)
	lateral.add(left)
	right := c.from(lateral, n.Rarg)
	both := &scope{outer: before.outer}
	both.add(left)
	both.add(right)
	c.boolean(both, n.Quals, "ON")

	var shared columns
	for _, name := range pgparse.Strings(n.UsingClause) {
		for _, side := range []columns{left.columns, right.columns} {
			if side.index(name) < 0 && !side.open {
				c.fail(pgparse.Location(n.Rarg), "USING needs the column %q on both sides%s", name, diag.Expected(name, side.names()))
			}
		}
		shared.list = append(shared.list, column{name: name})
	}
	if n.IsNatural {
		shared.list = untyped(left.columns.without(left.columns.without(right.columns))).list
	}
	both.columns = shared.concat(both.columns.without(shared))
	if n.JoinUsingAlias != nil {
		both.sources = append(both.sources, source{Name{Local: n.JoinUsingAlias.Aliasname}, shared})
	}
	if n.Alias != nil {
		return aliased(source{columns: both.columns}, n.Alias)
	}
	return both
}

func (c *checker) table(s *scope, n *pg.RangeVar) source {
	for level := s; level != nil && n.Schemaname == ""; level = level.outer {
		if cte, ok := level.ctes[n.Relname]; ok {
			return source{Name{Local: n.Relname}, cte}
		}
	}
	name := RelationName(n)
	r := c.schema.relations[name]
	switch {
	case n.Catalogname != "":
		c.fail(n.Location, "remove the database's name")
	case r == nil:
		c.unknownTable(name, n.Location)
	default:
		if n.Schemaname == "" {
			c.prefixes[n.Location] = "public."
		}
		c.reads = append(c.reads, r)
		return source{name, r.columns()}
	}
	return source{name, columns{open: true}}
}

func (c *checker) unknownTable(name Name, at int32) {
	var elsewhere, neighbours []string
	application := false
	for other := range c.schema.relations {
		application = application || other.Namespace != c.schema.Namespace
		if other.Local == name.Local {
			elsewhere = append(elsewhere, other.String())
		} else if other.Namespace == name.Namespace {
			neighbours = append(neighbours, other.Local)
		}
	}
	switch hint := diag.Suggest(name.Local, neighbours); {
	case c.schema.declarations.Unread(name):
		c.failed = true
	case c.schema.declarations.BuiltOnQueue(name):
		c.fail(at, "%s is built on a queue, so it cannot exist before the queues do; read the queue itself", name)
	case len(elsewhere) > 0:
		c.fail(at, "unknown table %s; did you mean %s?", name, slices.Min(elsewhere))
	case name.Namespace != c.schema.Namespace && c.schema.declarations.Skipped(name.Local) != "":
		c.fail(at, "unknown table %s%s", name, c.schema.declarations.Skipped(name.Local))
	case hint != "":
		c.fail(at, "unknown table %s%s", name, hint)
	case name.Namespace == c.schema.Namespace:
		c.fail(at, "unknown table %s; no such queue is declared", name)
	case !application:
		c.fail(at, "unknown table %s, as qgen has none of the application's; set app_schema in qgen.yaml to the files that create them", name)
	default:
		c.fail(at, "unknown table %s; list the file that creates it under app_schema in qgen.yaml", name)
	}
}
