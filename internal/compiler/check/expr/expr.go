// Package expr checks the CHECK and DEFAULT expressions of a declaration, and
// writes each in one canonical form.
//
// PostgreSQL stores an expression with every conversion made explicit, and
// pg_dump prints that. This package makes the same conversions, and then leaves
// out each that PostgreSQL would put back. So an expression and its dump give
// the same text, and that text means what both did.
package expr

import (
	"fmt"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/sqltype"
)

// Scope is what an expression can refer to, and where its errors go.
type Scope struct {
	Namespace string // of the queues
	Table     string // empty in a domain
	Columns   []*model.Column
	// Type resolves the type of a cast, and reports its own errors.
	Type   func(*pg.TypeName) (model.Type, bool)
	Report func(location int32, message string)
}

// compiler turns one expression into a value.
type compiler struct {
	Scope
	isDefault bool
	refs      int // how many times a column has been read so far
}

// Check returns a CHECK constraint as one line of SQL.
func (s Scope) Check(node *pg.Node) string {
	c := &compiler{Scope: s}
	return c.condition(node, "a CHECK").sql
}

// Default returns the default for a value of type t as one line of SQL that
// can follow the word DEFAULT. Every way to write a null gives NULL.
func (s Scope) Default(node *pg.Node, t model.Type) string {
	c := &compiler{Scope: s, isDefault: true}
	v, want := c.stored(node, t), catalog.Of(t)
	if v.opaque() || want == (catalog.Type{}) {
		return v.operand(unary)
	}
	if context, _ := catalog.Cast(v.typ, want); context < catalog.Assignment {
		return c.fail(v.at, "the DEFAULT is %s, but the type is %s", v.typ, t.SQL()).sql
	}
	if v.typ == catalog.Unknown {
		v = c.convert(v, want)
	}
	c.fit(v, t.Resolve())
	if v.null {
		return "NULL"
	}
	if v.typ == want && v.bare != nil {
		v = *v.bare
	}
	return v.operand(unary)
}

// stored compiles a default. Casting a constant to the column's own type does
// nothing that storing it would not, once fit has seen that it is not altered.
func (c *compiler) stored(node *pg.Node, t model.Type) value {
	inner := node
	for inner.GetTypeCast() != nil {
		if to, _ := c.castType(inner.GetTypeCast().TypeName); !isOrRestsOn(t, to) {
			break
		}
		inner = inner.GetTypeCast().Arg
	}
	if inner != node {
		if v := c.compileAs(inner, catalog.Of(t)); v.fixed() {
			return v
		}
	}
	return c.compile(node)
}

// isOrRestsOn reports whether other is t, or a type that t's domains are based on.
func isOrRestsOn(t, other model.Type) bool {
	return t.SQL() == other.SQL() || t.Domain != nil && !t.Array && isOrRestsOn(t.Domain.Base, other)
}

// fit reports a constant that a column of type t cannot hold as it is.
func (c *compiler) fit(v value, t model.Type) {
	if v.constant != nil {
		if err := sqltype.Fit(t, *v.constant); err != nil {
			c.fail(v.at, "%s does not fit %s: %v", v.shown(), t.SQL(), err)
		}
	}
	t.Array = false
	for _, element := range v.elements {
		if element.null {
			c.fail(element.at, "%v", sqltype.ErrNullElement)
		}
		c.fit(element, t)
	}
}

// fail reports an error and returns a value that causes no further one.
func (c *compiler) fail(at int32, format string, args ...any) value {
	c.Report(at, fmt.Sprintf(format, args...))
	return value{sql: "?", binds: atom, at: at}
}

// mutable refuses, in a CHECK, something whose result can change.
func (c *compiler) mutable(at int32, what, fix string) {
	if !c.isDefault {
		c.fail(at, "%s depends on the time or on settings, and a CHECK is tested again at every lease; %s", what, fix)
	}
}

func (c *compiler) compile(node *pg.Node) value {
	at := pgparse.Location(node)
	v := c.dispatch(node, at)
	v.at = at
	return v
}

func (c *compiler) compileAll(nodes []*pg.Node) []value {
	values := make([]value, len(nodes))
	for i, node := range nodes {
		values[i] = c.compile(node)
	}
	return values
}

func (c *compiler) dispatch(node *pg.Node, at int32) value {
	switch n := node.Node.(type) {
	case *pg.Node_AConst:
		return c.constant(n.AConst)
	case *pg.Node_ColumnRef:
		return c.column(n.ColumnRef)
	case *pg.Node_TypeCast:
		return c.cast(n.TypeCast, at)
	case *pg.Node_AExpr:
		return c.operation(n.AExpr)
	case *pg.Node_BoolExpr:
		return c.logic(n.BoolExpr)
	case *pg.Node_NullTest:
		return nullTest(c.compile(n.NullTest.Arg), n.NullTest.Nulltesttype == pg.NullTestType_IS_NULL)
	case *pg.Node_BooleanTest:
		return c.booleanTest(n.BooleanTest)
	case *pg.Node_FuncCall:
		return c.function(n.FuncCall)
	case *pg.Node_SqlvalueFunction:
		return c.keywordFunction(n.SqlvalueFunction)
	case *pg.Node_CoalesceExpr:
		return c.choice("COALESCE", n.CoalesceExpr.Args, at)
	case *pg.Node_MinMaxExpr:
		if n.MinMaxExpr.Op == pg.MinMaxOp_IS_LEAST {
			return c.choice("LEAST", n.MinMaxExpr.Args, at)
		}
		return c.choice("GREATEST", n.MinMaxExpr.Args, at)
	case *pg.Node_CaseExpr:
		return c.cases(n.CaseExpr)
	case *pg.Node_AArrayExpr:
		return c.array(n.AArrayExpr, catalog.Unknown)
	case *pg.Node_AIndirection:
		return c.subscript(n.AIndirection, at)
	case *pg.Node_SubLink:
		return c.fail(at, "a CHECK or DEFAULT cannot have a subquery; run it in the producer or the handler")
	case *pg.Node_ParamRef:
		return c.fail(at, "a declaration has no parameters; write the value itself")
	case *pg.Node_CollateClause:
		return c.fail(at, "COLLATE is not supported in a CHECK or DEFAULT; remove it")
	}
	return c.fail(at, "this kind of expression is not supported in a CHECK or DEFAULT; use columns, constants, operators, functions and CASE")
}
