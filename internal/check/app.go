package check

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/qgen-go/qgen/internal/option"
	"github.com/qgen-go/qgen/internal/parse"
	"github.com/qgen-go/qgen/internal/pgparse"
)

// checkOutsider refuses a statement in the schema folder that is the
// application's by its name, but was plainly meant for a queue.
func (c *checker) checkOutsider(s *parse.Statement, target name) {
	if set := s.Node.GetVariableSetStmt(); set.GetName() == "search_path" {
		if len(set.Args) > 0 && set.Args[0].GetAConst().GetSval().GetSval() == c.schema.Namespace {
			c.errs.Addf(s.Pos(0), "qgen does not follow search_path; remove this and write each name in full, as in %s.send_email", c.schema.Namespace)
		}
		return
	}
	options := s.Node.GetCreateStmt().GetOptions()
	for _, cmd := range s.Node.GetAlterTableStmt().GetCmds() {
		options = append(options, cmd.GetAlterTableCmd().GetDef().GetList().GetItems()...)
	}
	for _, node := range options {
		if o := node.GetDefElem(); option.Known(o.GetDefname()) {
			c.site(s, target).errorf(targetRelation(s.Node).Location,
				"has the queue option %s but is outside the queues' namespace; name it %s, or set namespace in qgen.yaml",
				o.Defname, name{c.schema.Namespace, target.local})
			return
		}
	}
}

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
		return target.namespace != "public" // which is always there
	case *pg.Node_CreateStmt, *pg.Node_CreateForeignTableStmt, *pg.Node_CreateTableAsStmt, *pg.Node_ViewStmt:
		delete(c.hidden, target)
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
			c.hidden[name{target.namespace, n.RenameStmt.Newname}] = true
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
		if r, ok := m.(*pg.RangeVar); ok && (c.reserved(r.Schemaname) || c.hidden[relationName(r)]) {
			found = true
		}
		_, constraint := m.(*pg.Constraint)
		return !found && !constraint
	})
	return found
}

// trackAppType follows the application's enums and domains through its
// migrations, so that a queue sees them as they end up.
func (c *checker) trackAppType(s *parse.Statement, target name, anyOrder bool) {
	switch n := s.Node.Node.(type) {
	case *pg.Node_CreateEnumStmt, *pg.Node_CreateDomainStmt, *pg.Node_CompositeTypeStmt, *pg.Node_CreateRangeStmt:
		c.types[target] = newType(c.site(s, target), target)
	case *pg.Node_AlterEnumStmt, *pg.Node_AlterDomainStmt, *pg.Node_CommentStmt:
		if anyOrder && c.types[target] == nil {
			c.later = append(c.later, s)
		} else {
			c.amend(s)
		}
	case *pg.Node_RenameStmt:
		if isType(n.RenameStmt.RenameType) {
			c.moveType(target, name{target.namespace, n.RenameStmt.Newname})
		}
	case *pg.Node_AlterObjectSchemaStmt:
		if move := n.AlterObjectSchemaStmt; isType(move.ObjectType) {
			from := objectName(move.ObjectType, move.Object)
			c.moveType(from, name{move.Newschema, from.local})
		}
	case *pg.Node_DropStmt:
		for _, object := range n.DropStmt.Objects {
			if isType(n.DropStmt.RemoveType) {
				delete(c.types, objectName(n.DropStmt.RemoveType, object))
			}
		}
	}
}

func isType(kind pg.ObjectType) bool {
	return kind == pg.ObjectType_OBJECT_TYPE || kind == pg.ObjectType_OBJECT_DOMAIN
}

func (c *checker) moveType(from, to name) {
	if t := c.types[from]; t != nil {
		delete(c.types, from)
		t.name, t.subject = to, to.String()
		c.types[to] = t
	}
}

// alterEnum applies ADD VALUE or RENAME VALUE.
func (t *userType) alterEnum(alter *pg.AlterEnumStmt) {
	if slices.Contains(t.labels, alter.NewVal) {
		return
	}
	renames := alter.OldVal != "" && slices.Contains(t.labels, alter.OldVal)
	neighbour := slices.Index(t.labels, alter.NewValNeighbor)
	switch {
	case renames:
		t.labels[slices.Index(t.labels, alter.OldVal)] = alter.NewVal
	case alter.NewValNeighbor == "" || neighbour < 0:
		t.labels = append(t.labels, alter.NewVal)
	case alter.NewValIsAfter:
		t.labels = slices.Insert(t.labels, neighbour+1, alter.NewVal)
	default:
		t.labels = slices.Insert(t.labels, neighbour, alter.NewVal)
	}
}

// cleanDoc gives the text of COMMENT ON the form of a comment in the file.
func cleanDoc(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
}
