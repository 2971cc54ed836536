package check

import (
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/option"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// table is a queue as declared, by CREATE TABLE and what amends it.
type table struct {
	site
	relation *pg.RangeVar
	doc      string
	columns  []*column
	checks   []constraint
	unique   *uniqueness
	settings []option.Setting

	condition optionSite
}

type column struct {
	rules
	def *pg.ColumnDef
	doc string
}

func newTable(at site, create *pg.CreateStmt) *table {
	t := &table{site: at, relation: create.Relation, doc: at.Doc()}
	refuseStorage(at, create)
	for _, element := range create.TableElts {
		switch n := element.Node.(type) {
		case *pg.Node_ColumnDef:
			t.addColumn(n.ColumnDef)
		case *pg.Node_Constraint:
			t.addConstraint(at, n.Constraint, nil)
		default:
			at.errorf(pgparse.Location(element), "LIKE would change the message whenever the other table changes; list the columns")
		}
	}
	t.addOptions(at, create.Options)
	return t
}

func refuseStorage(at site, create *pg.CreateStmt) {
	refuse := func(found bool, keyword, message string) {
		if found {
			at.errorf(at.Find(0, keyword), "%s", message)
		}
	}
	persistence := create.Relation.Relpersistence
	refuse(create.Relation.Catalogname != "", create.Relation.Catalogname, "remove the database's name")
	refuse(persistence == "u", "unlogged", "an UNLOGGED queue would lose its messages in a crash; remove UNLOGGED")
	refuse(persistence == "t" || create.Oncommit > pg.OnCommitAction_ONCOMMIT_NOOP, "create", "workers could not see a temporary queue; remove TEMP and ON COMMIT")
	refuse(create.Partspec != nil || create.Partbound != nil, "partition", "a queue cannot be partitioned, or be a partition; remove PARTITION")
	refuse(len(create.InhRelations) > 0 && create.Partbound == nil, "inherits", "a queue cannot inherit; remove INHERITS and list the columns")
	refuse(create.OfTypename != nil, "of", "a queue cannot take its columns from a type; remove OF and list them")
	refuse(create.Tablespacename != "", "tablespace", "qgen decides how a queue is stored; remove TABLESPACE")
	refuse(create.AccessMethod != "" && create.AccessMethod != "heap", "using", "qgen decides how a queue is stored; remove USING")
}

func (t *table) addColumn(def *pg.ColumnDef) {
	if def.TypeName == nil {
		return // only after OF or PARTITION OF, which are refused
	}
	at := t.column(def.Colname)
	for _, other := range t.columns {
		if other.def.Colname == def.Colname {
			at.errorf(def.Location, "already declared at %s; rename or remove one", t.Pos(other.def.Location))
			return
		}
	}
	col := &column{def: def, doc: t.ElementDoc(def.Location)}
	t.columns = append(t.columns, col)
	refuseCollation(at, def.CollClause)
	for keyword, found := range map[string]bool{"storage": def.StorageName != "", "compression": def.Compression != "", "options": len(def.Fdwoptions) > 0} {
		if found {
			at.errorf(at.Find(def.Location+1, keyword), "qgen decides how a queue is stored; remove %s", strings.ToUpper(keyword))
		}
	}
	for _, node := range def.Constraints {
		t.addConstraint(at, node.GetConstraint(), col)
	}
}

// addConstraint takes a constraint of a column, or of the table if col is nil.
func (t *table) addConstraint(at site, con *pg.Constraint, col *column) {
	switch {
	case con.Contype == pg.ConstrType_CONSTR_CHECK:
		t.checks = append(t.checks, newConstraint(at, con))
	case con.Contype == pg.ConstrType_CONSTR_UNIQUE, con.Contype == pg.ConstrType_CONSTR_PRIMARY:
		t.addUnique(at, con, col)
	case col != nil:
		col.add(at, con)
	default:
		refuseConstraint(at, con)
	}
}

func (t *table) addOptions(at site, nodes []*pg.Node) {
	for _, node := range nodes {
		def := node.GetDefElem()
		name := def.Defname
		if def.Defnamespace != "" {
			name = def.Defnamespace + "." + name
		}
		if name == option.CancelUnless {
			t.condition = optionSite{at, def.Location}
		}
		t.settings = append(t.settings, option.Setting{Pos: at.Pos(def.Location), Name: name, Value: optionValue(def.Arg)})
	}
}

// optionValue gives a value as text, as PostgreSQL does for its own options.
func optionValue(arg *pg.Node) string {
	switch n := arg.GetNode().(type) {
	case *pg.Node_Integer:
		return strconv.Itoa(int(n.Integer.Ival))
	case *pg.Node_Float:
		return n.Float.Fval
	case *pg.Node_TypeName: // a bare word
		text := strings.Join(pgparse.Strings(n.TypeName.Names), ".")
		if len(n.TypeName.Typmods) > 0 {
			text += "(...)"
		}
		return text + strings.Repeat("[]", len(n.TypeName.ArrayBounds))
	case *pg.Node_List: // an operator
		return strings.Join(pgparse.Strings(n.List.Items), ".")
	}
	return arg.GetString_().GetSval()
}

// find returns the column that a later statement names, or reports it.
func (t *table) find(at site, name string) *column {
	var names []string
	for _, col := range t.columns {
		if col.def.Colname == name {
			return col
		}
		names = append(names, col.def.Colname)
	}
	at.errorf(at.Find(0, name), "unknown column %q%s", name, diag.Expected(name, names))
	return nil
}
