package check

import (
	"maps"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/goname"
)

// userType is a type as declared. One of the application's is built, and can be
// in error, only if a queue uses it.
type userType struct {
	site
	name     name
	location int32
	doc      string

	enum   bool
	labels []string

	base *pg.TypeName // set for a domain
	rules
	checks []constraint

	composite *composite // set for one of the namespace

	state buildState
	built model.Type // zero if it is in error
}

type buildState int

const (
	unbuilt buildState = iota
	building
	built
)

func newType(at site, n name) *userType {
	t := &userType{site: at, name: n, doc: at.Doc(), location: at.Tokens()[2].Location}
	if enum := at.Node.GetCreateEnumStmt(); enum != nil {
		t.enum, t.labels = true, pgparse.Strings(enum.Vals)
	}
	if domain := at.Node.GetCreateDomainStmt(); domain != nil {
		t.base = domain.TypeName
		if at.ours {
			refuseCollation(at, domain.CollClause)
		}
		for _, node := range domain.Constraints {
			t.addConstraint(at, node.GetConstraint())
		}
	}
	if declared := at.Node.GetCompositeTypeStmt(); declared != nil && at.ours {
		t.composite = newComposite(at, declared)
	}
	return t
}

func (t *userType) addConstraint(at site, con *pg.Constraint) {
	switch {
	case at.ours && con.Contype == pg.ConstrType_CONSTR_CHECK:
		t.checks = append(t.checks, newConstraint(at, con))
	case at.ours:
		t.add(at, con)
	case con.Contype == pg.ConstrType_CONSTR_NOTNULL:
		t.notNull = true
	case con.Contype == pg.ConstrType_CONSTR_DEFAULT:
		t.fallback = expression{at, con.RawExpr}
	}
}

// typeBuilder builds each type once, when it is first needed.
type typeBuilder struct {
	declared    *declarations
	skipped     Skipped
	constraints *constraintBuilder
	enums       []*model.Enum
	domains     []*model.Domain
}

func newTypeBuilder(d *declarations, skipped Skipped) *typeBuilder {
	b := &typeBuilder{declared: d, skipped: skipped}
	b.constraints = &constraintBuilder{ns: d.ns, resolve: b.resolve, taken: map[string]bool{}}
	return b
}

// buildOwn builds the types of the namespace, used or not.
func (b *typeBuilder) buildOwn() {
	for _, n := range slices.SortedFunc(maps.Keys(b.declared.types), compareNames) {
		if t := b.declared.types[n]; n.Namespace == string(b.declared.ns) {
			b.buildType(t)
		}
	}
}

// sorted returns what has been built, by name.
func (b *typeBuilder) sorted() ([]*model.Enum, []*model.Domain) {
	slices.SortFunc(b.enums, func(x, y *model.Enum) int {
		return compareNames(name{Namespace: x.Namespace, Local: x.Name}, name{Namespace: y.Namespace, Local: y.Name})
	})
	slices.SortFunc(b.domains, func(x, y *model.Domain) int {
		return compareNames(name{Namespace: x.Namespace, Local: x.Name}, name{Namespace: y.Namespace, Local: y.Name})
	})
	return b.enums, b.domains
}

func (b *typeBuilder) buildType(t *userType) {
	if t.state != unbuilt {
		return
	}
	t.state = building
	if t.ours {
		checkTypeName(t)
	} else if !printable(t.name.Namespace + t.name.Local) {
		t.errorf(t.location, unprintable)
	}
	switch {
	case t.enum:
		b.buildEnum(t)
	case t.composite != nil:
		b.buildResult(t)
	default:
		b.buildDomain(t)
	}
	t.state = built
}

func (b *typeBuilder) buildEnum(t *userType) {
	enum := &model.Enum{Pos: t.Pos(t.location), Namespace: t.name.Namespace, Name: t.name.Local, GoName: goname.Exported(t.name.Local), Doc: t.doc}
	if enum.GoName == "" {
		t.errorf(t.location, noGoName)
	}
	if len(t.labels) == 0 {
		t.errorf(t.location, "an enum with no labels has no values; add one")
	}
	var labels []string
	seen := map[string]bool{}
	for i, label := range t.labels {
		switch {
		case seen[label]:
			t.errorf(t.labelLocation(i), "the label %s is listed twice; remove one", sqltext.String(label))
		case len(label) > maxName:
			t.errorf(t.labelLocation(i), "this label has %d bytes, and PostgreSQL's limit is %d; shorten it", len(label), maxName)
		case !printable(label):
			t.errorf(t.labelLocation(i), "the label %s has a control or invisible character; remove that", sqltext.String(label))
		default:
			labels, seen[label] = append(labels, label), true
		}
	}
	for i, constant := range goname.Constants(enum.GoName, labels) {
		enum.Labels = append(enum.Labels, model.Label{Value: labels[i], GoName: constant})
	}
	b.enums = append(b.enums, enum)
	t.built = model.Type{Enum: enum}
}

// labelLocation finds the i-th label after the parenthesis or comma before it.
func (t *userType) labelLocation(i int) int32 {
	tokens := t.Tokens()
	for j, token := range tokens {
		if slices.Contains([]string{"(", ","}, token.Text) {
			if i--; i < 0 {
				return tokens[j+1].Location
			}
		}
	}
	return t.location
}

func (b *typeBuilder) buildDomain(t *userType) {
	base, ok := b.resolve(t.site, t.base)
	value := &model.Column{Name: "value", Type: base, NotNull: t.notNull}
	domain := &model.Domain{
		Pos: t.Pos(t.location), Namespace: t.name.Namespace, Name: t.name.Local, Doc: t.doc,
		Base: base, NotNull: t.notNull,
		Default: b.constraints.buildDefault(t.fallback, value),
		Checks:  b.constraints.buildChecks(t.name.Local, "", []*model.Column{value}, t.checks),
	}
	if ok {
		b.domains = append(b.domains, domain)
		t.built = model.Type{Domain: domain}
	}
}
