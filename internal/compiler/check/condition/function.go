package condition

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// These built-in functions and types need no namespace, beyond those of the catalog.
var (
	aggregates = strings.Fields(`array_agg avg bit_and bit_or bool_and bool_or count every json_agg jsonb_agg jsonb_object_agg
		max min mode percentile_cont percentile_disc stddev string_agg sum variance
		cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank row_number`)
	setReturning = strings.Fields(`generate_series generate_subscripts json_array_elements json_array_elements_text json_each
		json_each_text jsonb_array_elements jsonb_array_elements_text jsonb_each jsonb_each_text jsonb_object_keys
		jsonb_path_query regexp_matches regexp_split_to_table string_to_table unnest`)
	ranges     = strings.Fields("daterange int4range int8range numrange tsrange tstzrange")
	otherTypes = strings.Fields(`bit box char circle jsonpath line lseg macaddr macaddr8 money name oid path point polygon
		regclass regconfig timetz tsquery tsvector varbit xml`)
)

func (c *checker) function(s *scope, n *pg.FuncCall) catalog.Type {
	parts := pgparse.Strings(n.Funcname)
	name, written := NameOf(parts...), sqltext.Name(parts...)
	if name.Namespace == "sqlc" {
		c.fail(n.Location, "sqlc would read %s as a parameter, and a condition has none; name one of the message's columns", written)
		return catalog.Unknown
	}
	args := c.each(s, n.Args...)
	c.each(s, n.AggOrder...)
	c.boolean(s, n.AggFilter, "FILTER")
	if n.Over != nil {
		c.below(s, n.Over)
	}
	builtin := len(parts) == 1 || name.Namespace == "pg_catalog"
	manyRows := n.AggStar || n.AggDistinct || n.AggOrder != nil || n.AggFilter != nil || n.Over != nil ||
		builtin && slices.Contains(aggregates, name.Local)
	switch names := slices.Concat(catalog.Functions(), aggregates, setReturning, ranges); {
	case s.message && manyRows:
		c.fail(n.Location, "%s works on many rows, and the condition is about one message; use it in a subquery", written)
	case s.message && builtin && slices.Contains(setReturning, name.Local):
		c.fail(n.Location, "%s returns many rows, and the condition is about one message; use it in EXISTS (SELECT FROM ...)", written)
	case len(parts) == 1 && !slices.Contains(names, name.Local):
		c.fail(n.Location, "unknown function %s%s", written, cmp.Or(diag.Suggest(name.Local, names),
			fmt.Sprintf("; write its namespace, as in public.%s or pg_catalog.%[1]s, so that search_path does not matter", written)))
	case name.Namespace == c.schema.Namespace:
		c.fail(n.Location, "the namespace %s has no functions; keep %s in one of the application's", name.Namespace, sqltext.Name(name.Local))
	case !builtin:
		c.use(name.Namespace)
	case name.Local == "count":
		return catalog.Bigint
	case len(args) == 1 && slices.Contains(aggregates, name.Local):
		return aggregate(name.Local, args[0])
	case known(args) && !n.FuncVariadic:
		if call, err := catalog.Choose(catalog.Function(name.Local), args, false); err == nil {
			return call.Returns
		}
	}
	return catalog.Type{}
}

// aggregate is the type of a common aggregate, which the catalog does not have.
func aggregate(name string, arg catalog.Type) catalog.Type {
	whole := !arg.Array && strings.HasPrefix(arg.Name, "int") && arg.IsNumber()
	switch {
	case arg == catalog.Unknown:
	case name == "sum" && arg == catalog.Bigint:
		// A numeric, but one that is rightly read as an integer, so no type fits it.
	case name == "sum" && whole:
		return catalog.Bigint
	case name == "avg" && whole:
		return catalog.Numeric
	case name == "avg" && arg.Name == "float4":
		return catalog.Named("float8")
	case slices.Contains([]string{"sum", "avg", "min", "max", "lag", "lead", "first_value", "last_value"}, name):
		return arg
	}
	return catalog.Type{}
}

func (c *checker) castType(n *pg.TypeName) catalog.Type {
	parts := pgparse.Strings(n.Names)
	name, t := NameOf(parts...), c.schema.typeOf(n)
	ours := Name{c.schema.Namespace, name.Local}
	_, declared := c.schema.declarations.Type(ours)
	switch {
	case len(parts) > 1 && name == ours && !declared && name.Local != layout.StateType:
		c.fail(n.Location, "unknown type %s; declare it with CREATE TYPE ... AS ENUM or CREATE DOMAIN", name)
	case len(parts) > 1:
		c.use(name.Namespace)
	case t.Name != "" || slices.Contains(otherTypes, name.Local) || slices.Contains(ranges, name.Local):
	case declared:
		c.fail(n.Location, "unknown type %s; did you mean %s?", sqltext.Name(name.Local), ours)
	default:
		c.fail(n.Location, "%s is not a built-in type; write its namespace, as in %s, so that search_path does not matter", sqltext.Name(name.Local), name)
	}
	return t
}

// use notes a namespace in which the worker has to look something up.
func (c *checker) use(namespace string) {
	if namespace != "pg_catalog" {
		c.uses = append(c.uses, namespace)
	}
}
