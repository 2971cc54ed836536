package condition

import (
	"cmp"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// Output is a column that one of the user's own queries returns.
type Output struct {
	Type catalog.Type // zero if it is not known
	// Target is the item that gives it, and nil if that is a star.
	Target *pg.ResTarget
}

// Outputs lists what a statement returns, and is nil if that is not known.
// It reports nothing: the statement is sqlc's and PostgreSQL's to judge.
func (s *Schema) Outputs(statement *pg.Node) (outputs []Output) {
	c := s.checker(func(int, string) {})
	level, targets := c.returning(statement)
	for _, target := range targets {
		ref := target.GetResTarget().Val.GetColumnRef()
		if len(ref.GetFields()) == 0 || ref.Fields[len(ref.Fields)-1].GetAStar() == nil {
			t := c.expression(level, target.GetResTarget().Val)
			if t == catalog.Unknown {
				t = catalog.Type{}
			}
			outputs = append(outputs, Output{t, target.GetResTarget()})
			continue
		}
		// sqlc orders the columns of a star in its own way where tables are joined.
		all := c.targets(level, []*pg.Node{target})
		if all.open || len(ref.Fields) == 1 && len(level.sources) > 1 {
			return nil
		}
		for _, col := range all.list {
			outputs = append(outputs, Output{Type: col.typ})
		}
	}
	return outputs
}

// returning gives the list of what a statement returns, and the names that it can use.
func (c *checker) returning(statement *pg.Node) (*scope, []*pg.Node) {
	level := func(with *pg.WithClause, table *pg.RangeVar, from []*pg.Node) *scope {
		s := &scope{outer: c.with(nil, with)}
		if table != nil {
			s.add(aliased(c.table(nil, table), table.Alias))
		}
		for _, item := range from {
			s.add(c.from(s, item))
		}
		return s
	}
	switch n := statement.Node.(type) {
	case *pg.Node_SelectStmt:
		return level(n.SelectStmt.WithClause, nil, n.SelectStmt.FromClause), n.SelectStmt.TargetList
	case *pg.Node_InsertStmt:
		return level(n.InsertStmt.WithClause, n.InsertStmt.Relation, nil), n.InsertStmt.ReturningList
	case *pg.Node_UpdateStmt:
		return level(n.UpdateStmt.WithClause, n.UpdateStmt.Relation, n.UpdateStmt.FromClause), n.UpdateStmt.ReturningList
	case *pg.Node_DeleteStmt:
		return level(n.DeleteStmt.WithClause, n.DeleteStmt.Relation, n.DeleteStmt.UsingClause), n.DeleteStmt.ReturningList
	}
	return nil, nil
}

// Spellings lists the ways to qualify a column in a statement, by each table that it reads.
func (s *Schema) Spellings(statement *pg.Node, column string) (ways []string) {
	pgparse.Walk(statement, func(m proto.Message) bool {
		if n, ok := m.(*pg.RangeVar); ok && n != statement.GetInsertStmt().GetRelation() {
			if r := s.relations[RelationName(n)]; r != nil && r.columns().index(column) >= 0 {
				ways = append(ways, sqltext.Name(cmp.Or(n.Alias.GetAliasname(), n.Relname), column))
			}
		}
		return true
	})
	slices.Sort(ways)
	return slices.Compact(ways)
}
