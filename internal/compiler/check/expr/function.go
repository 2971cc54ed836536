package expr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/text/diag"
)

var aggregates = strings.Fields("array_agg avg bool_and bool_or count every json_agg jsonb_agg max min string_agg sum")

func (c *compiler) function(n *pg.FuncCall) value {
	parts, at := pgparse.Strings(n.Funcname), n.Location
	name, written := parts[len(parts)-1], sqltext.Name(parts...)
	builtin := len(parts) == 1 || parts[0] == "pg_catalog"
	overloads := catalog.Function(name)
	switch {
	case n.AggStar || n.AggDistinct || n.AggOrder != nil || n.AggFilter != nil || n.Over != nil || builtin && slices.Contains(aggregates, name):
		return c.fail(at, "%s works on many rows, and a CHECK or DEFAULT sees one; to compare values, use GREATEST or LEAST", written)
	case builtin && overloads != nil:
		return c.builtin(callee{name: name, overloads: overloads}, n)
	case !c.isDefault:
		return c.fail(at, "%s is not one of the immutable built-in functions that a CHECK can use%s", written, cmp.Or(diag.Suggest(name, catalog.Functions()), "; "+inCode))
	case len(parts) == 1:
		return c.fail(at, "unknown function %s%s", written, cmp.Or(diag.Suggest(name, catalog.Functions()),
			fmt.Sprintf("; write its namespace, as in public.%s or pg_catalog.%[1]s, so that search_path does not matter", written)))
	case parts[0] == "sqlc":
		return c.fail(at, "sqlc would read %s as its own macro; a DEFAULT cannot use it", written)
	case parts[0] == c.Namespace:
		return c.fail(at, "the namespace %s has no functions; keep %s in one of the application's", c.Namespace, sqltext.Name(name))
	}
	args := make([]string, len(n.Args))
	for i, arg := range n.Args {
		if n.FuncVariadic && i == len(args)-1 {
			args[i] = "VARIADIC "
		}
		if named := arg.GetNamedArgExpr(); named != nil {
			args[i], arg = args[i]+sqltext.Name(named.Name)+" => ", named.Arg
		}
		args[i] += c.compile(arg).sql
	}
	return value{sql: written + "(" + strings.Join(args, ", ") + ")", binds: atom}
}

func (c *compiler) builtin(f callee, n *pg.FuncCall) value {
	if n.FuncVariadic || slices.ContainsFunc(n.Args, func(arg *pg.Node) bool { return arg.GetNamedArgExpr() != nil }) {
		return c.fail(n.Location, "give the arguments of %s one by one, without names or VARIADIC", f.name)
	}
	args, t := c.apply(f, c.compileAll(n.Args), n.Location)
	sql := f.name + "(" + list(args) + ")"
	// The grammar has no plain call of these two.
	switch {
	case f.name == "position" && len(args) == 2:
		sql = "position(" + args[1].operand(unary) + " IN " + args[0].operand(unary) + ")"
	case f.name == "extract" && len(args) == 2 && args[0].constant != nil:
		sql = "extract(" + sqltext.String(strings.ToLower(*args[0].constant)) + " FROM " + args[1].sql + ")"
	case f.name == "extract":
		sql = "pg_catalog." + sql
	}
	return value{sql: sql, binds: atom, typ: t}
}

var keywordTypes = map[string]string{
	"CURRENT_DATE": "date", "CURRENT_TIMESTAMP": "timestamptz", "LOCALTIME": "time", "LOCALTIMESTAMP": "timestamp",
}

// keywordFunction compiles CURRENT_DATE, CURRENT_USER and their like.
func (c *compiler) keywordFunction(n *pg.SQLValueFunction) value {
	word, precise := strings.CutSuffix(strings.TrimPrefix(n.Op.String(), "SVFOP_"), "_N")
	c.mutable(n.Location, word, inCode)
	v := value{sql: word, binds: atom, typ: catalog.Named(keywordTypes[word])}
	if precise {
		v.sql += fmt.Sprintf("(%d)", n.Typmod)
	}
	return v
}
