package expr

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
)

// condition compiles an expression that must be boolean.
func (c *compiler) condition(node *pg.Node, what string) value {
	v := c.compile(node)
	switch {
	case v.typ == catalog.Unknown:
		return c.convert(v, catalog.Boolean)
	case v.typ != catalog.Boolean && !v.opaque():
		return c.fail(v.at, "%s needs a boolean, and this is %s; compare it with something", what, v.typ)
	}
	return v
}

func (c *compiler) logic(n *pg.BoolExpr) value {
	terms := make([]value, len(n.Args))
	for i, arg := range n.Args {
		terms[i] = c.condition(arg, strings.TrimSuffix(n.Boolop.String(), "_EXPR"))
	}
	switch n.Boolop {
	case pg.BoolExprType_AND_EXPR:
		return join(and, terms...)
	case pg.BoolExprType_OR_EXPR:
		return join(or, terms...)
	}
	return negate(terms[0])
}

// join writes AND or OR. An AND inside an OR gets parentheses, for the reader.
func join(binds precedence, terms ...value) value {
	if len(terms) == 1 {
		return terms[0]
	}
	parts := make([]string, len(terms))
	for i, term := range terms {
		if parts[i] = term.sql; term.binds != binds {
			parts[i] = term.operand(not)
		}
	}
	word := " AND "
	if binds == or {
		word = " OR "
	}
	return value{sql: strings.Join(parts, word), binds: binds, typ: catalog.Boolean}
}

func negate(v value) value {
	return value{sql: "NOT " + v.operand(unary), binds: not, typ: catalog.Boolean}
}

func postfix(v value, words string) value {
	return value{sql: v.operand(otherOperator) + " " + words, binds: is, typ: catalog.Boolean}
}

func nullTest(v value, isNull bool) value {
	if isNull {
		return postfix(v, "IS NULL")
	}
	return postfix(v, "IS NOT NULL")
}

func (c *compiler) booleanTest(n *pg.BooleanTest) value {
	words := strings.ReplaceAll(n.Booltesttype.String(), "_", " ")
	return postfix(c.condition(n.Arg, words), words)
}

// choice compiles COALESCE, GREATEST and LEAST.
func (c *compiler) choice(word string, nodes []*pg.Node, at int32) value {
	args, t := c.branches(word, c.compileAll(nodes), at)
	return value{sql: word + "(" + list(args) + ")", binds: atom, typ: t, domain: slices.ContainsFunc(args, isDomain)}
}

func isDomain(v value) bool { return v.domain }

func (c *compiler) branches(what string, values []value, at int32) ([]value, catalog.Type) {
	values, t := c.unify(what, values, at)
	if t == (catalog.Type{}) {
		return values, t
	}
	return simplest(values, sharing(t)), t
}

func (c *compiler) cases(n *pg.CaseExpr) value {
	sql := "CASE"
	var subject value
	if n.Arg != nil {
		if subject = c.compile(n.Arg); subject.typ == catalog.Unknown {
			subject = c.convert(subject, catalog.Text)
		}
		sql += " " + subject.sql
	}
	// ELSE comes first, as it has the first say in the type of the result.
	results := []value{null}
	if n.Defresult != nil {
		results[0] = c.compile(n.Defresult)
	}
	for _, when := range n.Args {
		results = append(results, c.compile(when.GetCaseWhen().Result))
	}
	results, t := c.branches("CASE", results, n.Location)
	for i, node := range n.Args {
		var test value
		if when := node.GetCaseWhen(); n.Arg == nil {
			test = c.condition(when.Expr, "WHEN")
		} else {
			test = c.match(subject, c.compile(when.Expr))
		}
		sql += " WHEN " + test.sql + " THEN " + results[i+1].sql
	}
	if results[0].sql != null.sql {
		sql += " ELSE " + results[0].sql
	}
	return value{sql: sql + " END", binds: atom, typ: t, domain: slices.ContainsFunc(results, isDomain)}
}

// match is the simplest form of a value that CASE compares its subject with.
func (c *compiler) match(subject, v value) value {
	equals := operator("=")
	call, ok := c.choose(equals, []catalog.Type{subject.typ, v.typ}, v.at)
	if !ok {
		return v
	}
	v = c.convert(v, call.Args[1])
	c.compared("=", subject, v)
	return simplest([]value{v}, func(types []catalog.Type) bool {
		return equals.chooses(call, []catalog.Type{subject.typ, types[0]})
	})[0]
}
