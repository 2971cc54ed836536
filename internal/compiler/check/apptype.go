package check

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/parse"
)

// trackAppType follows the application's enums and domains through its
// migrations, so that a queue sees them as they end up.
func (d *declarations) trackAppType(s *parse.Statement, target name, anyOrder bool) {
	switch n := s.Node.Node.(type) {
	case *pg.Node_CreateEnumStmt, *pg.Node_CreateDomainStmt, *pg.Node_CompositeTypeStmt, *pg.Node_CreateRangeStmt:
		d.types[target] = newType(d.site(s, target), target)
	case *pg.Node_AlterEnumStmt, *pg.Node_AlterDomainStmt, *pg.Node_CommentStmt:
		if anyOrder && d.types[target] == nil {
			d.later = append(d.later, s)
		} else {
			d.amend(s)
		}
	case *pg.Node_RenameStmt:
		if isType(n.RenameStmt.RenameType) {
			d.moveType(target, name{Namespace: target.Namespace, Local: n.RenameStmt.Newname})
		}
	case *pg.Node_AlterObjectSchemaStmt:
		if move := n.AlterObjectSchemaStmt; isType(move.ObjectType) {
			from := objectName(move.ObjectType, move.Object)
			d.moveType(from, name{Namespace: move.Newschema, Local: from.Local})
		}
	case *pg.Node_DropStmt:
		for _, object := range n.DropStmt.Objects {
			if isType(n.DropStmt.RemoveType) {
				delete(d.types, objectName(n.DropStmt.RemoveType, object))
			}
		}
	}
}

func isType(kind pg.ObjectType) bool {
	return kind == pg.ObjectType_OBJECT_TYPE || kind == pg.ObjectType_OBJECT_DOMAIN
}

func (d *declarations) moveType(from, to name) {
	if t := d.types[from]; t != nil {
		delete(d.types, from)
		t.name, t.subject = to, to.String()
		d.types[to] = t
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
