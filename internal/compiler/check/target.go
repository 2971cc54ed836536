package check

import (
	"regexp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/condition"
	"github.com/qgen-go/qgen/internal/compiler/parse"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
)

// namespace is that of the queues.
type namespace string

// runtimeNamespace holds qgen's own tables.
const runtimeNamespace = "qgen"

// reserved reports whether another namespace is this one or the runtime's, and so not the application's.
func (ns namespace) reserved(other string) bool {
	return other == string(ns) || other == runtimeNamespace
}

// name qualifies a name of the namespace.
func (ns namespace) name(local string) name { return name{Namespace: string(ns), Local: local} }

// target is what a statement creates or changes. Its local name is empty if
// that is a namespace, or nothing in particular.
func (ns namespace) target(s *parse.Statement) name {
	if relation := targetRelation(s.Node); relation != nil {
		return condition.RelationName(relation)
	}
	switch n := s.Node.Node.(type) {
	case *pg.Node_CreateEnumStmt:
		return listName(n.CreateEnumStmt.TypeName)
	case *pg.Node_AlterEnumStmt:
		return listName(n.AlterEnumStmt.TypeName)
	case *pg.Node_CreateRangeStmt:
		return listName(n.CreateRangeStmt.TypeName)
	case *pg.Node_CreateDomainStmt:
		return listName(n.CreateDomainStmt.Domainname)
	case *pg.Node_AlterDomainStmt:
		return listName(n.AlterDomainStmt.TypeName)
	case *pg.Node_CreateFunctionStmt:
		return listName(n.CreateFunctionStmt.Funcname)
	case *pg.Node_CreateSchemaStmt:
		return name{Namespace: n.CreateSchemaStmt.Schemaname}
	case *pg.Node_CommentStmt:
		return objectName(n.CommentStmt.Objtype, n.CommentStmt.Object)
	case *pg.Node_AlterOwnerStmt:
		return objectName(n.AlterOwnerStmt.ObjectType, n.AlterOwnerStmt.Object)
	case *pg.Node_RenameStmt:
		if n.RenameStmt.Object != nil {
			return objectName(n.RenameStmt.RenameType, n.RenameStmt.Object)
		}
	case *pg.Node_DoStmt:
		body := regexp.MustCompile(`(?i)\b` + regexp.QuoteMeta(string(ns)) + `"?\.`)
		if body.MatchString(s.Text) {
			return name{Namespace: string(ns)}
		}
	}
	return ns.mentioned(s.Tokens())
}

// mentioned finds a reserved namespace in any other kind of statement.
func (ns namespace) mentioned(tokens []parse.Token) name {
	for i, t := range tokens {
		switch {
		case !ns.reserved(t.Name):
		case i+2 < len(tokens) && tokens[i+1].Text == ".":
			return name{Namespace: t.Name, Local: tokens[i+2].Name}
		case i > 0 && tokens[i-1].Name == "schema",
			i > 2 && tokens[i-3].Name == "schema" && tokens[i-1].Name == "exists":
			return name{Namespace: t.Name}
		}
	}
	return name{}
}

func targetRelation(node *pg.Node) *pg.RangeVar {
	switch n := node.Node.(type) {
	case *pg.Node_CreateStmt:
		return n.CreateStmt.Relation
	case *pg.Node_CreateForeignTableStmt:
		return n.CreateForeignTableStmt.BaseStmt.Relation
	case *pg.Node_CreateTableAsStmt:
		return n.CreateTableAsStmt.Into.Rel
	case *pg.Node_AlterTableStmt:
		return n.AlterTableStmt.Relation
	case *pg.Node_ViewStmt:
		return n.ViewStmt.View
	case *pg.Node_CompositeTypeStmt:
		return n.CompositeTypeStmt.Typevar
	case *pg.Node_IndexStmt:
		return n.IndexStmt.Relation
	case *pg.Node_CreateTrigStmt:
		return n.CreateTrigStmt.Relation
	case *pg.Node_RuleStmt:
		return n.RuleStmt.Relation
	case *pg.Node_CreatePolicyStmt:
		return n.CreatePolicyStmt.Table
	case *pg.Node_RenameStmt:
		return n.RenameStmt.Relation
	}
	return nil
}

func listName(parts []*pg.Node) name { return condition.NameOf(pgparse.Strings(parts)...) }

// objectName reads the object of COMMENT, DROP and the like. For a part of a
// table or domain, such as a column, it gives the whole.
func objectName(kind pg.ObjectType, object *pg.Node) name {
	parts := object.GetList().GetItems()
	switch {
	case kind == pg.ObjectType_OBJECT_SCHEMA:
		return name{Namespace: object.GetString_().GetSval()}
	case object.GetTypeName() != nil:
		return listName(object.GetTypeName().Names)
	case object.GetObjectWithArgs() != nil:
		return listName(object.GetObjectWithArgs().Objname)
	case len(parts) > 0 && parts[0].GetTypeName() != nil:
		return listName(parts[0].GetTypeName().Names)
	}
	switch kind {
	case pg.ObjectType_OBJECT_COLUMN, pg.ObjectType_OBJECT_TABCONSTRAINT, pg.ObjectType_OBJECT_TRIGGER,
		pg.ObjectType_OBJECT_POLICY, pg.ObjectType_OBJECT_RULE:
		parts = parts[:max(len(parts)-1, 0)]
	}
	return listName(parts)
}
