package expr

import (
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// precedence says how tightly an expression binds, as in PostgreSQL's grammar.
type precedence int

const (
	loosest precedence = iota
	or
	and
	not
	is
	comparison
	like // and IN
	otherOperator
	sum
	product
	power
	unary
	atom
)

// value is a compiled expression.
type value struct {
	sql   string
	binds precedence
	typ   catalog.Type
	at    int32

	// bare is the expression without its last conversion, if PostgreSQL would
	// make that one unasked wherever it wanted typ.
	bare *value

	constant *string       // its text, if it is a constant
	null     bool          // it is the constant NULL
	column   *model.Column // if it reads one and does no more
	domain   bool          // to PostgreSQL its type is a domain over typ

	elements []value // of ARRAY[...], each converted to the element type
	varying  bool    // one of those reads a column
}

// opaque reports whether the type is beyond knowing: the expression calls one
// of the application's functions, or is in error.
func (v value) opaque() bool { return v.typ == catalog.Type{} }

// fixed reports whether v is a constant, or an array of them.
func (v value) fixed() bool {
	return v.constant != nil || v.null || v.elements != nil && !slices.ContainsFunc(v.elements, func(e value) bool { return !e.fixed() })
}

// operand is the SQL, in parentheses if it binds less tightly than least.
func (v value) operand(least precedence) string {
	if v.binds < least {
		return "(" + v.sql + ")"
	}
	return v.sql
}

// shown is a constant as an error message quotes it.
func (v value) shown() string {
	text := plaintext.Cut(*v.constant, 60)
	if v.typ.IsNumber() {
		return text
	}
	return sqltext.String(text)
}

func typesOf(values []value) []catalog.Type {
	types := make([]catalog.Type, len(values))
	for i, v := range values {
		types[i] = v.typ
	}
	return types
}

func list(values []value) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = v.sql
	}
	return strings.Join(parts, ", ")
}

// simplest drops the conversions that make no difference to same: all of them
// if it can, or else one at a time, constants first.
func simplest(explicit []value, same func([]catalog.Type) bool) []value {
	values := slices.Clone(explicit)
	for i, v := range values {
		if v.bare != nil {
			values[i] = *v.bare
		}
	}
	if same(typesOf(values)) {
		return values
	}
	copy(values, explicit)
	for _, constants := range []bool{true, false} {
		for i, v := range slices.Backward(explicit) {
			if v.bare == nil || (v.constant != nil) != constants {
				continue
			}
			if values[i] = *v.bare; !same(typesOf(values)) {
				values[i] = v
			}
		}
	}
	return values
}

// sharing returns a test for simplest: do the types have t in common?
func sharing(t catalog.Type) func([]catalog.Type) bool {
	return func(types []catalog.Type) bool {
		common, _ := catalog.Common(types)
		return common == t
	}
}
