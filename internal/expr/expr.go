// Package expr checks the expressions of a declaration and writes them out.
package expr

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/model"
	"github.com/qgen-go/qgen/internal/pgparse"
)

// Scope is what an expression can refer to, and where its errors go.
type Scope struct {
	Table   []string // the qualified name of the table; nil in a domain
	Columns []*model.Column
	// Type resolves the type of a cast, and reports its own errors.
	Type   func(*pg.TypeName) (model.Type, bool)
	Report func(location int32, message string)
}

// Check returns a CHECK constraint as one line of SQL.
func (s Scope) Check(node *pg.Node) string { return write(node) }

// Default returns the default for a value of type t as one line of SQL.
func (s Scope) Default(node *pg.Node, _ model.Type) string { return write(node) }

func write(node *pg.Node) string {
	stmt := &pg.SelectStmt{TargetList: []*pg.Node{pg.MakeResTargetNodeWithVal(node, 0)}}
	sql, _ := pgparse.Deparse(&pg.ParseResult{Stmts: []*pg.RawStmt{{Stmt: &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: stmt}}}}})
	return strings.TrimPrefix(sql, "SELECT ")
}
