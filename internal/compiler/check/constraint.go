package check

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"

	"github.com/qgen-go/qgen/internal/compiler/check/expr"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/store/model"
)

const noIdentity = "every message already has an id; remove GENERATED AS IDENTITY"

// expression is one that has not been checked yet. Its node may be nil.
type expression struct {
	at   site
	node *pg.Node
}

// constraint is a CHECK as declared.
type constraint struct {
	at site
	*pg.Constraint
}

// rules are what columns and domains have in common.
type rules struct {
	notNull, null bool
	fallback      expression
}

func (r *rules) add(at site, con *pg.Constraint) {
	switch con.Contype {
	case pg.ConstrType_CONSTR_NOTNULL:
		r.notNull = true
	case pg.ConstrType_CONSTR_NULL:
		r.null = true
	case pg.ConstrType_CONSTR_DEFAULT:
		r.setDefault(at, con.RawExpr)
	default:
		refuseConstraint(at, con)
		return
	}
	if con.Conname != "" {
		at.errorf(con.Location, "only a CHECK keeps its name; remove CONSTRAINT %s", quote(con.Conname))
	}
	if r.null && r.notNull && con.Contype != pg.ConstrType_CONSTR_DEFAULT {
		at.errorf(con.Location, "both NULL and NOT NULL; remove one")
	}
}

func (r *rules) setDefault(at site, node *pg.Node) {
	if first := r.fallback; first.node != nil {
		at.errorf(pgparse.Location(node), "a second DEFAULT; remove this or the one at %s", first.at.Pos(pgparse.Location(first.node)))
		return
	}
	r.fallback = expression{at, node}
}

func refuseConstraint(at site, con *pg.Constraint) {
	message := "a queue's constraints are checked at once; remove DEFERRABLE and INITIALLY"
	switch con.Contype {
	case pg.ConstrType_CONSTR_FOREIGN:
		message = "a queue cannot have REFERENCES: a cascade would lose messages, and every enqueue would lock the parent row; remove it, and test for the row with cancel_unless or in the handler"
	case pg.ConstrType_CONSTR_PRIMARY, pg.ConstrType_CONSTR_UNIQUE:
		message = "a domain cannot be UNIQUE or a PRIMARY KEY; declare that on the queue"
	case pg.ConstrType_CONSTR_EXCLUSION:
		message = "a queue cannot have an EXCLUDE constraint; remove it"
	case pg.ConstrType_CONSTR_IDENTITY:
		message = noIdentity
	case pg.ConstrType_CONSTR_GENERATED:
		message = "a message cannot have a generated column; compute the value in the producer or the handler"
	case pg.ConstrType_CONSTR_NOTNULL:
		message = "write NOT NULL after the column's type"
	}
	at.errorf(con.Location, "%s", message)
}

func refuseCollation(at site, clause *pg.CollateClause) {
	if clause != nil {
		at.errorf(clause.Location, "a queue never sorts by a message's text; remove COLLATE")
	}
}

func newConstraint(at site, con *pg.Constraint) constraint {
	if con.SkipValidation {
		at.errorf(con.Location, "one old message that broke a NOT VALID check would fail every lease; remove NOT VALID")
	}
	if con.IsNoInherit {
		at.errorf(con.Location, "nothing inherits from a queue; remove NO INHERIT")
	}
	return constraint{at, con}
}

// constraintBuilder checks the defaults and the checks of queues and domains.
type constraintBuilder struct {
	ns      namespace
	resolve func(site, *pg.TypeName) (model.Type, bool)
	taken   map[string]bool // the names of the namespace's checks
}

// scope lets an expression of a statement resolve types and report errors.
func (b *constraintBuilder) scope(at site, table string, columns []*model.Column) expr.Scope {
	return expr.Scope{
		Namespace: string(b.ns),
		Table:     table,
		Columns:   columns,
		Type:      func(t *pg.TypeName) (model.Type, bool) { return b.resolve(at, t) },
		Report:    func(location int32, message string) { at.errorf(location, "%s", message) },
	}
}

// buildDefault is the Default of a column or domain that has no other yet.
func (b *constraintBuilder) buildDefault(e expression, col *model.Column) string {
	if e.node == nil {
		return ""
	}
	sql := b.scope(e.at, "", nil).Default(e.node, col.Type)
	switch {
	case sql != "NULL":
		return sql
	case !col.Nullable():
		e.at.errorf(pgparse.Location(e.node), "DEFAULT NULL can never be stored in NOT NULL; remove one")
	case col.Fallback() != "":
		return sql // it overrides the domain's
	}
	return ""
}

// buildChecks checks and names the constraints of a queue, or of a domain if
// table is empty.
func (b *constraintBuilder) buildChecks(owner, table string, columns []*model.Column, declared []constraint) []model.Check {
	named := map[string]constraint{}
	for _, con := range declared {
		if first, twice := named[con.Conname]; twice && con.Conname != "" {
			con.at.errorf(con.Location, "a check named %s is already declared at %s; rename one", quote(con.Conname), first.at.Pos(first.Location))
		}
		named[con.Conname], b.taken[con.Conname] = con, true
	}
	var checks []model.Check
	for _, con := range declared {
		check := model.Check{Pos: con.at.Pos(con.Location), Name: con.Conname, Expr: b.scope(con.at, table, columns).Check(con.RawExpr)}
		if check.Name == "" && table == "" {
			check.Name = b.chooseName(owner, "")
		} else if check.Name == "" {
			check.Name = b.chooseName(owner, soleColumn(con.RawExpr))
		}
		// A check on a column named q is rightly called x_q_check.
		ours := strings.HasPrefix(check.Name, owner+"_q_") && !strings.HasPrefix(check.Name, owner+"_q_check")
		if ours || strings.HasPrefix(check.Name, "q_") {
			con.at.errorf(con.Location, "the name %s is kept for qgen's own constraints; give the check another with CONSTRAINT", quote(check.Name))
		}
		checks = append(checks, check)
	}
	slices.SortFunc(checks, func(a, b model.Check) int { return cmp.Compare(a.Name, b.Name) })
	return checks
}

// soleColumn is the column that an expression uses, if it uses exactly one.
func soleColumn(node *pg.Node) string {
	var used []string
	pgparse.Walk(node, func(m proto.Message) bool {
		if ref, ok := m.(*pg.ColumnRef); ok {
			used = append(used, listName(ref.Fields).Local)
		}
		return true
	})
	if used = slices.Compact(used); len(used) != 1 {
		return ""
	}
	return used[0]
}

// chooseName names a check as PostgreSQL would: owner_column_check, with the
// longer part shortened to fit, and numbered if the namespace has it already.
func (b *constraintBuilder) chooseName(owner, column string) string {
	for n, label := 1, "_check"; ; n, label = n+1, "_check"+strconv.Itoa(n) {
		room, first, second := maxName-len(label)-min(len(column), 1), len(owner), len(column)
		for first+second > room {
			if first > second {
				first--
			} else {
				second--
			}
		}
		chosen := clip(owner, first) + label
		if column != "" {
			chosen = clip(owner, first) + "_" + clip(column, second) + label
		}
		if !b.taken[chosen] {
			b.taken[chosen] = true
			return chosen
		}
	}
}

func clip(s string, size int) string {
	for size < len(s) && !utf8.RuneStart(s[size]) {
		size--
	}
	return s[:size]
}
