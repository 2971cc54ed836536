package check

import (
	"maps"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/parse"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// amend applies ALTER or COMMENT ON to the declaration that it names.
func (d *declarations) amend(s *parse.Statement) {
	target := d.ns.target(s)
	at := d.site(s, target)
	typ, tab := d.types[target], d.tables[target.Local]
	comment, alterTable, alterDomain := s.Node.GetCommentStmt(), s.Node.GetAlterTableStmt(), s.Node.GetAlterDomainStmt()
	switch {
	case comment != nil && target.Local == "":
	case comment.GetObjtype() == pg.ObjectType_OBJECT_COLUMN && typ != nil && typ.composite != nil:
		typ.composite.fields.comment(at, comment)
	case comment != nil && typ != nil:
		if isType(comment.Objtype) {
			typ.doc = cleanDoc(comment.Comment)
		} else if at.ours && comment.Objtype != pg.ObjectType_OBJECT_DOMCONSTRAINT {
			at.errorf(0, "this is a type; write COMMENT ON TYPE")
		}
	case alterDomain != nil && typ != nil && typ.base != nil:
		typ.alterDomain(at, alterDomain)
	case s.Node.GetAlterEnumStmt() != nil && typ != nil:
		typ.alterEnum(s.Node.GetAlterEnumStmt())
	case !at.ours:
	case comment != nil && tab != nil:
		tab.comment(at, comment)
	case alterTable != nil && tab != nil:
		for _, cmd := range alterTable.Cmds {
			tab.alter(at, cmd.GetAlterTableCmd())
		}
	case !d.unread[target.Local]:
		known := slices.Collect(maps.Keys(d.tables))
		if alterTable == nil {
			known = append(known, d.typeNames(target.Namespace)...)
		}
		known = slices.DeleteFunc(known, func(n string) bool { return n == target.Local })
		at.errorf(at.Find(0, target.Namespace), "no CREATE statement declares this%s", diag.Suggest(target.Local, known))
	}
}

func (t *table) comment(at site, comment *pg.CommentStmt) {
	switch comment.Objtype {
	case pg.ObjectType_OBJECT_TABLE:
		t.doc = cleanDoc(comment.Comment)
	case pg.ObjectType_OBJECT_COLUMN:
		parts := pgparse.Strings(comment.Object.GetList().Items)
		if col := t.find(at, parts[len(parts)-1]); col != nil {
			col.doc = cleanDoc(comment.Comment)
		}
	case pg.ObjectType_OBJECT_TABCONSTRAINT:
	default:
		at.errorf(0, "this is a queue; write COMMENT ON TABLE or COMMENT ON COLUMN")
	}
}

func (t *table) alter(at site, cmd *pg.AlterTableCmd) {
	switch cmd.Subtype {
	case pg.AlterTableType_AT_ChangeOwner:
	case pg.AlterTableType_AT_AddConstraint:
		t.addConstraint(at, cmd.Def.GetConstraint(), nil)
	case pg.AlterTableType_AT_SetRelOptions:
		t.addOptions(at, cmd.Def.GetList().Items)
	case pg.AlterTableType_AT_SetNotNull:
		if col := t.find(at, cmd.Name); col != nil {
			col.notNull = true
		}
	case pg.AlterTableType_AT_ColumnDefault:
		if cmd.Def == nil {
			at.errorf(at.Find(0, "drop"), editInstead)
		} else if col := t.find(at, cmd.Name); col != nil {
			col.setDefault(at.column(cmd.Name), cmd.Def)
		}
	case pg.AlterTableType_AT_AddIdentity:
		at.column(cmd.Name).errorf(at.Find(0, "generated"), noIdentity)
	case pg.AlterTableType_AT_EnableRowSecurity, pg.AlterTableType_AT_ForceRowSecurity:
		at.errorf(at.Find(0, "row"), "row-level security would hide messages from workers; remove it and limit access with privileges")
	case pg.AlterTableType_AT_SetStorage, pg.AlterTableType_AT_SetCompression, pg.AlterTableType_AT_SetStatistics,
		pg.AlterTableType_AT_SetOptions, pg.AlterTableType_AT_SetTableSpace, pg.AlterTableType_AT_SetUnLogged,
		pg.AlterTableType_AT_ClusterOn, pg.AlterTableType_AT_ReplicaIdentity:
		at.errorf(0, "qgen decides how a queue is stored; remove this statement")
	default:
		at.errorf(0, editInstead)
	}
}

// alterDomain takes removals only from the application's migrations.
func (t *userType) alterDomain(at site, alter *pg.AlterDomainStmt) {
	const setDefault, setNotNull, dropNotNull, addConstraint = "T", "O", "N", "C"
	switch {
	case alter.Subtype == setNotNull:
		t.notNull = true
	case alter.Subtype == addConstraint:
		t.addConstraint(at, alter.Def.GetConstraint())
	case alter.Subtype == setDefault && !at.ours:
		t.fallback = expression{at, alter.Def}
	case alter.Subtype == setDefault && alter.Def != nil:
		t.setDefault(at, alter.Def)
	case at.ours:
		at.errorf(0, editInstead)
	case alter.Subtype == dropNotNull:
		t.notNull = false
	}
}

// cleanDoc gives the text of COMMENT ON the form of a comment in the file.
func cleanDoc(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
}
