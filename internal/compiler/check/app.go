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

// forSQLC reports whether one of the application's statements belongs in
// model.AppFile.
func (c *checker) forSQLC(s *parse.Statement, target name) bool {
	switch n := s.Node.Node.(type) {
	case *pg.Node_CreateEnumStmt, *pg.Node_AlterEnumStmt, *pg.Node_CreateDomainStmt, *pg.Node_AlterDomainStmt,
		*pg.Node_CompositeTypeStmt, *pg.Node_CreateRangeStmt, *pg.Node_CreateFunctionStmt, *pg.Node_CreateExtensionStmt:
		return true
	case *pg.Node_CreateSchemaStmt:
		c.hidden[target] = false
		return target.Namespace != "public" // which is always there
	case *pg.Node_CreateStmt, *pg.Node_CreateForeignTableStmt, *pg.Node_CreateTableAsStmt, *pg.Node_ViewStmt:
		c.hidden[target] = c.usesHidden(s.Node)
		return !c.hidden[target]
	case *pg.Node_AlterTableStmt:
		// pg_dump gives sequences their owner with ALTER TABLE.
		changes := slices.ContainsFunc(n.AlterTableStmt.Cmds, func(cmd *pg.Node) bool {
			return cmd.GetAlterTableCmd().GetSubtype() != pg.AlterTableType_AT_ChangeOwner
		})
		return changes && slices.Contains(described, n.AlterTableStmt.Objtype) && !c.usesHidden(s.Node)
	case *pg.Node_RenameStmt:
		if c.hidden[target] && n.RenameStmt.Subname == "" {
			c.hidden[name{Namespace: target.Namespace, Local: n.RenameStmt.Newname}] = true
		}
		return slices.Contains(described, n.RenameStmt.RenameType) && !c.hidden[target]
	case *pg.Node_AlterObjectSchemaStmt:
		return slices.Contains(described, n.AlterObjectSchemaStmt.ObjectType) && !c.usesHidden(s.Node)
	case *pg.Node_DropStmt:
		return slices.Contains(described, n.DropStmt.RemoveType) && !slices.ContainsFunc(n.DropStmt.Objects, func(o *pg.Node) bool {
			return c.hidden[objectName(n.DropStmt.RemoveType, o)]
		})
	}
	return false
}

// usesHidden reports whether a statement needs the columns of a relation that
// sqlc will not find among the application's.
func (c *checker) usesHidden(node *pg.Node) (found bool) {
	pgparse.Walk(node, func(m proto.Message) bool {
		if r, ok := m.(*pg.RangeVar); ok && (c.reserved(r.Schemaname) || c.hidden[condition.RelationName(r)]) {
			found = true
		}
		_, constraint := m.(*pg.Constraint)
		return !found && !constraint
	})
	return found
}
