package expr

import (
	"math/big"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
	"github.com/qgen-go/qgen/internal/compiler/parse/pgparse"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/store/sqltype"
	"github.com/qgen-go/qgen/internal/text/diag"
)

var null = value{sql: "NULL", binds: atom, typ: catalog.Unknown, null: true}

func (c *compiler) constant(n *pg.A_Const) value {
	switch v := n.Val.(type) {
	case nil:
		return null
	case *pg.A_Const_Sval:
		return quoted(v.Sval.Sval, n.Location)
	case *pg.A_Const_Boolval:
		return c.literal(quoted(strconv.FormatBool(v.Boolval.Boolval), n.Location), catalog.Boolean)
	case *pg.A_Const_Ival:
		return number(strconv.Itoa(int(v.Ival.Ival)), n.Location)
	case *pg.A_Const_Fval:
		// PostgreSQL 14 reads neither 1_000 nor 0x10.
		text := strings.ReplaceAll(v.Fval.Fval, "_", "")
		base := 10
		if strings.ContainsAny(text, "xXoObB") {
			base = 0
		}
		if whole, ok := new(big.Int).SetString(text, base); ok {
			return number(whole.String(), n.Location)
		}
		return c.literal(quoted(text, n.Location), catalog.Numeric)
	}
	return c.fail(n.Location, `a message cannot hold a bit string; write a number, or bytea as in '\x1f'`)
}

func quoted(text string, at int32) value {
	return value{sql: sqltext.String(text), binds: atom, typ: catalog.Unknown, at: at, constant: &text}
}

// number has the narrowest of the types that PostgreSQL gives such constants.
func number(text string, at int32) value {
	v := value{sql: text, binds: atom, typ: catalog.Numeric, at: at, constant: &text}
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && n == int64(int32(n)) {
		v.typ = catalog.Integer
	} else if err == nil {
		v.typ = catalog.Bigint
	}
	if text[0] == '-' {
		v.binds = unary
	}
	return v
}

// literal gives a type to a quoted constant.
func (c *compiler) literal(v value, t catalog.Type) value {
	text, err := sqltype.Canonical(t.Model(), *v.constant)
	switch {
	case err != nil:
		return c.fail(v.at, "%s is not a valid %s: %v", v.shown(), t, err)
	case t.Name == "regclass" && !strings.Contains(text, "."):
		return c.fail(v.at, "%s would depend on search_path; put its namespace in front", v.shown())
	case t == catalog.Boolean:
		return value{sql: text, binds: atom, typ: t, at: v.at, constant: &text}
	case t.IsNumber() && text != "-0" && !strings.ContainsAny(text, "NI"): // NaN, Infinity
		return c.convert(number(text, v.at), t)
	}
	return converted(quoted(text, v.at), t, true)
}

func (c *compiler) column(ref *pg.ColumnRef) value {
	parts := pgparse.Strings(ref.Fields)
	name, qualifier := parts[len(parts)-1], parts[:len(parts)-1]
	names := make([]string, len(c.Columns))
	for i, col := range c.Columns {
		names[i] = col.Name
	}
	i := slices.Index(names, name)
	switch {
	case c.isDefault:
		return c.fail(ref.Location, "a DEFAULT cannot read a column; if %s is text, write %s", sqltext.Name(parts...), sqltext.String(name))
	case c.Table == "" && (i < 0 || len(qualifier) > 0):
		return c.fail(ref.Location, "unknown name %q; a domain's CHECK calls its value VALUE", strings.Join(parts, "."))
	case len(qualifier) > 0 && !slices.Equal(qualifier, []string{c.Table}) && !slices.Equal(qualifier, []string{c.Namespace, c.Table}):
		return c.fail(ref.Location, "a CHECK can read only the queue's own columns, and none of %s", sqltext.Name(qualifier...))
	case i < 0:
		return c.fail(ref.Location, "unknown column %q%s", name, diag.Expected(name, names))
	}
	v := value{sql: "VALUE", binds: atom, column: c.Columns[i]}
	if c.Table != "" {
		v.sql = sqltext.Name(name)
		c.refs++
	}
	return declaredAs(v, c.Columns[i].Type)
}

// declaredAs gives v the type of a column or cast. No operator takes a domain
// over an enum, and few take an array of a domain, so those are cast to their
// base.
func declaredAs(v value, t model.Type) value {
	v.typ, v.domain = catalog.Of(t), t.Domain != nil
	if v.domain && (t.Array || v.typ.Enum != nil && !v.typ.Array) {
		v.sql, v.domain = v.sql+"::"+v.typ.String(), false
	}
	return v
}
