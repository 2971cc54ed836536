package check

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/qgen-go/qgen/internal/compiler/check/condition"
	"github.com/qgen-go/qgen/internal/compiler/parse"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
)

// described are the kinds of object that a query's types can depend on.
var described = []pg.ObjectType{
	pg.ObjectType_OBJECT_TABLE, pg.ObjectType_OBJECT_COLUMN, pg.ObjectType_OBJECT_VIEW, pg.ObjectType_OBJECT_MATVIEW,
	pg.ObjectType_OBJECT_FOREIGN_TABLE, pg.ObjectType_OBJECT_TYPE, pg.ObjectType_OBJECT_DOMAIN,
	pg.ObjectType_OBJECT_FUNCTION, pg.ObjectType_OBJECT_PROCEDURE, pg.ObjectType_OBJECT_SCHEMA, pg.ObjectType_OBJECT_EXTENSION,
}

// application follows the application's own schema.
type application struct {
	ns namespace
	// hidden has its namespaces and relations, and is true for those that are built on a queue.
	hidden map[name]bool
	// readable has the tables that a condition can read.
	readable  *condition.Schema
	skipped   Skipped
	outsiders []*parse.Statement // its statements in the schema folder
}

// follow takes in one of its statements, and reports whether sqlc needs that.
func (a *application) follow(s *parse.Statement, target name) bool {
	if a.forSQLC(s, target) {
		a.readable.Follow(s.Node)
		return true
	}
	if a.hidden[target] {
		a.skipped = append(a.skipped, skip{s.Pos(0), []string{target.Local}, "it is built on a queue; read the queue itself"})
	}
	return false
}

// forSQLC reports whether one of the application's statements belongs in
// model.AppFile.
func (a *application) forSQLC(s *parse.Statement, target name) bool {
	switch n := s.Node.Node.(type) {
	case *pg.Node_CreateEnumStmt, *pg.Node_AlterEnumStmt, *pg.Node_CreateDomainStmt, *pg.Node_AlterDomainStmt,
		*pg.Node_CompositeTypeStmt, *pg.Node_CreateRangeStmt, *pg.Node_CreateFunctionStmt, *pg.Node_CreateExtensionStmt:
		return true
	case *pg.Node_CreateSchemaStmt:
		a.hidden[target] = false
		return target.Namespace != "public" // which is always there
	case *pg.Node_CreateStmt, *pg.Node_CreateForeignTableStmt, *pg.Node_CreateTableAsStmt, *pg.Node_ViewStmt:
		a.hidden[target] = a.usesHidden(s.Node)
		return !a.hidden[target]
	case *pg.Node_AlterTableStmt:
		// pg_dump gives sequences their owner with ALTER TABLE.
		changes := slices.ContainsFunc(n.AlterTableStmt.Cmds, func(cmd *pg.Node) bool {
			return cmd.GetAlterTableCmd().GetSubtype() != pg.AlterTableType_AT_ChangeOwner
		})
		return changes && slices.Contains(described, n.AlterTableStmt.Objtype) && !a.usesHidden(s.Node)
	case *pg.Node_RenameStmt:
		if a.hidden[target] && n.RenameStmt.Subname == "" {
			a.hidden[name{Namespace: target.Namespace, Local: n.RenameStmt.Newname}] = true
		}
		return slices.Contains(described, n.RenameStmt.RenameType) && !a.hidden[target]
	case *pg.Node_AlterObjectSchemaStmt:
		return slices.Contains(described, n.AlterObjectSchemaStmt.ObjectType) && !a.usesHidden(s.Node)
	case *pg.Node_DropStmt:
		return slices.Contains(described, n.DropStmt.RemoveType) && !slices.ContainsFunc(n.DropStmt.Objects, func(o *pg.Node) bool {
			return a.hidden[objectName(n.DropStmt.RemoveType, o)]
		})
	}
	return false
}

// usesHidden reports whether a statement needs the columns of a relation that
// sqlc will not find among the application's.
func (a *application) usesHidden(node *pg.Node) (found bool) {
	pgparse.Walk(node, func(m proto.Message) bool {
		if r, ok := m.(*pg.RangeVar); ok && (a.ns.reserved(r.Schemaname) || a.hidden[condition.RelationName(r)]) {
			found = true
		}
		_, constraint := m.(*pg.Constraint)
		return !found && !constraint
	})
	return found
}
