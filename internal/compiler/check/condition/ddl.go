package condition

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
)

var relationKinds = []pg.ObjectType{
	pg.ObjectType_OBJECT_TABLE, pg.ObjectType_OBJECT_VIEW, pg.ObjectType_OBJECT_MATVIEW, pg.ObjectType_OBJECT_FOREIGN_TABLE,
}

// Follow applies the application's next statement.
func (s *Schema) Follow(statement *pg.Node) {
	switch n := statement.Node.(type) {
	case *pg.Node_CreateStmt:
		s.createTable(n.CreateStmt)
	case *pg.Node_CreateForeignTableStmt:
		s.createTable(n.CreateForeignTableStmt.BaseStmt)
	case *pg.Node_ViewStmt:
		s.createFromQuery(n.ViewStmt.View, n.ViewStmt.Query, n.ViewStmt.Aliases, true)
	case *pg.Node_CreateTableAsStmt:
		if create := n.CreateTableAsStmt; !create.IfNotExists || s.relations[RelationName(create.Into.Rel)] == nil {
			s.createFromQuery(create.Into.Rel, create.Query, create.Into.ColNames, create.Objtype == pg.ObjectType_OBJECT_MATVIEW)
		}
	case *pg.Node_AlterTableStmt:
		if r := s.relations[RelationName(n.AlterTableStmt.Relation)]; r != nil {
			for _, cmd := range n.AlterTableStmt.Cmds {
				s.alter(r, cmd.GetAlterTableCmd())
			}
		}
	case *pg.Node_RenameStmt:
		s.rename(n.RenameStmt)
	case *pg.Node_AlterObjectSchemaStmt:
		if r := s.relations[RelationName(n.AlterObjectSchemaStmt.Relation)]; r != nil {
			s.move(r, Name{n.AlterObjectSchemaStmt.Newschema, r.name.Local})
		}
	case *pg.Node_DropStmt:
		for _, object := range n.DropStmt.Objects {
			if slices.Contains(relationKinds, n.DropStmt.RemoveType) {
				s.drop(s.relations[NameOf(pgparse.Strings(object.GetList().GetItems())...)])
			} else if n.DropStmt.RemoveType == pg.ObjectType_OBJECT_SCHEMA {
				for _, r := range s.within(object.GetString_().GetSval()) {
					s.drop(r)
				}
			}
		}
	}
}

func (s *Schema) createTable(create *pg.CreateStmt) {
	r := &relation{name: RelationName(create.Relation), own: columns{open: create.OfTypename != nil}}
	if create.IfNotExists && s.relations[r.name] != nil {
		return
	}
	for _, node := range create.InhRelations {
		if parent := s.relations[RelationName(node.GetRangeVar())]; parent != nil {
			r.parents = append(r.parents, parent)
		} else {
			r.own.open = true
		}
	}
	for _, element := range create.TableElts {
		if def := element.GetColumnDef(); def != nil {
			s.addColumn(r, def)
		} else if like := element.GetTableLikeClause(); like != nil {
			copied := columns{open: true}
			if other := s.relations[RelationName(like.Relation)]; other != nil {
				copied = other.columns()
			}
			r.own = r.own.merge(copied)
		}
	}
	s.relations[r.name] = r
}

func (s *Schema) addColumn(r *relation, def *pg.ColumnDef) {
	r.own = r.own.merge(columns{list: []column{{name: def.Colname, typ: s.typeOf(def.TypeName)}}})
}

// createFromQuery reports nothing: the query is PostgreSQL's to judge.
func (s *Schema) createFromQuery(name *pg.RangeVar, query *pg.Node, aliases []*pg.Node, depends bool) {
	c := s.checker(func(int, string) {})
	r := s.relations[RelationName(name)] // one that is replaced keeps its dependants
	if r == nil {
		r = &relation{name: RelationName(name)}
	}
	r.own = c.query(nil, query).renamed(aliases)
	if depends {
		r.reads = c.reads
	}
	s.relations[r.name] = r
}

func (s *Schema) alter(r *relation, cmd *pg.AlterTableCmd) {
	i := r.own.index(cmd.GetName())
	switch kind := cmd.GetSubtype(); {
	case kind == pg.AlterTableType_AT_AddColumn:
		s.addColumn(r, cmd.Def.GetColumnDef())
	case kind == pg.AlterTableType_AT_DropColumn && i >= 0:
		r.own.list = slices.Delete(r.own.list, i, i+1)
	case kind == pg.AlterTableType_AT_AlterColumnType && i >= 0:
		r.own.list[i].typ = s.typeOf(cmd.Def.GetColumnDef().GetTypeName())
	case kind == pg.AlterTableType_AT_DetachPartition:
		if child := s.relations[RelationName(cmd.Def.GetPartitionCmd().GetName())]; child != nil {
			child.own, child.parents = child.columns(), nil
		}
	case kind == pg.AlterTableType_AT_DropInherit:
		r.own, r.parents = r.columns(), nil
	}
}

func (s *Schema) rename(n *pg.RenameStmt) {
	switch r := s.relations[RelationName(n.Relation)]; {
	case n.RenameType == pg.ObjectType_OBJECT_SCHEMA:
		for _, r := range s.within(n.Subname) {
			s.move(r, Name{n.Newname, r.name.Local})
		}
	case r == nil:
	case slices.Contains(relationKinds, n.RenameType):
		s.move(r, Name{r.name.Namespace, n.Newname})
	case n.RenameType == pg.ObjectType_OBJECT_COLUMN && r.own.index(n.Subname) >= 0:
		r.own.list[r.own.index(n.Subname)].name = n.Newname
	}
}

func (s *Schema) move(r *relation, to Name) {
	delete(s.relations, r.name)
	r.name, s.relations[to] = to, r
}

// drop always cascades: without CASCADE, the statement would have failed.
func (s *Schema) drop(r *relation) {
	if r == nil {
		return
	}
	delete(s.relations, r.name)
	for _, other := range s.relations {
		if slices.Contains(other.reads, r) || slices.Contains(other.parents, r) {
			s.drop(other)
		}
	}
}

func (s *Schema) within(namespace string) []*relation {
	var found []*relation
	for name, r := range s.relations {
		if name.Namespace == namespace {
			found = append(found, r)
		}
	}
	return found
}
