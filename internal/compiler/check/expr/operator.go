package expr

import (
	"cmp"
	"errors"
	"regexp/syntax"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/store/model"
)

var (
	keywords    = map[string]string{"~~": "LIKE", "!~~": "NOT LIKE", "~~*": "ILIKE", "!~~*": "NOT ILIKE"}
	precedences = map[string]precedence{
		"=": comparison, "<>": comparison, "<": comparison, "<=": comparison, ">": comparison, ">=": comparison,
		"~~": like, "!~~": like, "~~*": like, "!~~*": like,
		"+": sum, "-": sum, "*": product, "/": product, "%": product, "^": power,
	}
)

func spelling(op string) string { return cmp.Or(keywords[op], op) }

func (c *compiler) operation(n *pg.A_Expr) value {
	names, at := pgparse.Strings(n.Name), n.Location
	op := names[len(names)-1]
	switch {
	case len(names) > 1 && names[0] != "pg_catalog":
		return c.fail(at, "only built-in operators are supported in a CHECK or DEFAULT")
	case n.Lexpr == nil:
		return c.prefix(op, n)
	case n.Kind == pg.A_Expr_Kind_AEXPR_IN:
		return c.in(n, op)
	case n.Rexpr.GetList() != nil:
		return c.between(n)
	}
	left, right := c.compile(n.Lexpr), c.compile(n.Rexpr)
	switch n.Kind {
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		return c.quantified(op, left, right, n.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL, at)
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		return c.distinct(left, right, n.Kind == pg.A_Expr_Kind_AEXPR_NOT_DISTINCT, at)
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		call, ok := c.choose(operator(op), typesOf([]value{left, right}), at)
		if !ok {
			return value{sql: "NULLIF(" + left.sql + ", " + right.sql + ")", binds: atom}
		}
		args, _ := c.apply(operator(op), []value{left, right}, at)
		return value{sql: "NULLIF(" + list(args) + ")", binds: atom, typ: call.Args[0]}
	}
	return c.infix(op, left, right, at)
}

func (c *compiler) prefix(op string, n *pg.A_Expr) value {
	if op == "@" && c.isDefault {
		return c.fail(n.Location, "sqlc would read @ as a parameter; use abs()")
	}
	args, t := c.apply(operator(op), []value{c.compile(n.Rexpr)}, n.Location)
	if op == "-" || op == "+" {
		return value{sql: op + args[0].operand(atom), binds: unary, typ: t}
	}
	return value{sql: op + " " + args[0].operand(atom), binds: loosest, typ: t}
}

func (c *compiler) infix(op string, left, right value, at int32) value {
	if slices.Contains([]string{"~", "~*", "!~", "!~*"}, op) && right.constant != nil {
		c.pattern(right)
	}
	args, t := c.apply(operator(op), []value{left, right}, at)
	binds := cmp.Or(precedences[op], otherOperator)
	least := binds
	if binds <= like { // these do not associate
		least = otherOperator
	}
	return value{sql: args[0].operand(least) + " " + spelling(op) + " " + args[1].operand(max(least, binds+1)), binds: binds, typ: t}
}

// pattern catches the mistakes in a regular expression on which Go's syntax
// and PostgreSQL's agree. PostgreSQL would not notice until an enqueue.
func (c *compiler) pattern(v value) {
	_, err := syntax.Parse(*v.constant, syntax.Perl)
	bad, ok := errors.AsType[*syntax.Error](err)
	if ok && slices.Contains([]syntax.ErrorCode{syntax.ErrMissingParen, syntax.ErrMissingBracket}, bad.Code) {
		c.fail(v.at, "%s is not a valid regular expression: %s", v.shown(), bad.Code)
	}
}

// compared reports a constant that a column is compared with, but can never hold.
func (c *compiler) compared(op string, column, constant value) {
	if precedences[op] != comparison || column.column == nil || constant.constant == nil {
		return
	}
	switch t := column.column.Type.Resolve(); t.Kind {
	case model.Smallint, model.Integer, model.Bigint:
		if !strings.Contains(*constant.constant, ".") && !t.Array {
			c.fit(constant, t)
		}
	case model.Varchar, model.Char:
		if op == "=" || op == "<>" {
			c.fit(constant, t)
		}
	}
}

func (c *compiler) between(n *pg.A_Expr) value {
	v, bounds := c.compile(n.Lexpr), c.compileAll(n.Rexpr.GetList().Items)
	inside := func(low, high value) value {
		return join(and, c.infix(">=", v, low, n.Location), c.infix("<=", v, high, n.Location))
	}
	outside := func(low, high value) value {
		return join(or, c.infix("<", v, low, n.Location), c.infix(">", v, high, n.Location))
	}
	switch a, b := bounds[0], bounds[1]; n.Kind {
	case pg.A_Expr_Kind_AEXPR_NOT_BETWEEN:
		return outside(a, b)
	case pg.A_Expr_Kind_AEXPR_BETWEEN_SYM:
		return join(or, inside(a, b), inside(b, a))
	case pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		return join(and, outside(a, b), outside(b, a))
	default:
		return inside(a, b)
	}
}

func (c *compiler) distinct(left, right value, negated bool, at int32) value {
	switch {
	case right.null:
		return nullTest(left, negated)
	case left.null:
		return nullTest(right, negated)
	}
	args, _ := c.apply(operator("="), []value{left, right}, at)
	v := value{sql: args[0].operand(otherOperator) + " IS DISTINCT FROM " + args[1].operand(otherOperator), binds: is, typ: catalog.Boolean}
	if negated {
		return negate(v)
	}
	return v
}
