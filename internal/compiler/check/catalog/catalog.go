// Package catalog holds the built-in functions, operators and casts that a
// declaration may use, and chooses among overloads as PostgreSQL does. It lets
// expressions be checked with no database.
package catalog

import (
	_ "embed"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// builtins has a line for each overload: kind, name, volatility, result, the
// number of arguments that may be left out, and the parameters. A cast's name
// is the context in which it applies. The package's test writes it.
//
//go:embed builtins.txt
var builtins string

// Overload is one function, operator or cast.
type Overload struct {
	Immutable bool
	Result    Type
	Params    []Type
	optional  int
	variadic  bool // the last parameter repeats
}

// Context says where a cast happens without being written.
type Context int

// Each context includes those before it.
const (
	Never Context = iota
	Explicit
	Assignment
	Implicit
)

type cast struct {
	context   Context
	immutable bool
}

type tables struct {
	functions, operators map[string][]*Overload
	casts                map[[2]Type]cast
}

var loaded = sync.OnceValue(func() tables {
	t := tables{map[string][]*Overload{}, map[string][]*Overload{}, map[[2]Type]cast{}}
	contexts := map[string]Context{"e": Explicit, "a": Assignment, "i": Implicit}
	for line := range strings.Lines(builtins) {
		f := strings.Fields(line)
		o := &Overload{Immutable: f[2] == "i", Result: Named(f[3])}
		o.optional, _ = strconv.Atoi(f[4])
		for _, param := range f[5:] {
			param, o.variadic = strings.CutSuffix(param, "...")
			o.Params = append(o.Params, Named(param))
		}
		switch f[0] {
		case "function":
			t.functions[f[1]] = append(t.functions[f[1]], o)
		case "operator":
			t.operators[f[1]] = append(t.operators[f[1]], o)
		case "cast":
			t.casts[[2]Type{o.Params[0], o.Result}] = cast{contexts[f[1]], o.Immutable}
		}
	}
	return t
})

// Function returns the overloads of a function, if it is in the catalog.
func Function(name string) []*Overload { return loaded().functions[name] }

// Operator returns the overloads of an operator, prefix and infix.
func Operator(name string) []*Overload { return loaded().operators[name] }

// Functions lists the names of the functions, in order.
func Functions() []string { return slices.Sorted(maps.Keys(loaded().functions)) }

// Cast says where a value of one type converts to another, and whether the
// result depends on nothing but the value.
func Cast(from, to Type) (context Context, immutable bool) {
	if from == to || from == Unknown {
		return Implicit, true
	}
	if c, ok := loaded().casts[[2]Type{from, to}]; ok {
		return c.context, c.immutable
	}
	switch {
	case from.Array && to.Array:
		return Cast(from.Element(), to.Element())
	case to.category() == text:
		return Assignment, from.hasFixedText()
	case from.category() == text:
		return Explicit, to.hasFixedText()
	}
	return Never, true
}

func implicit(from, to Type) bool {
	context, _ := Cast(from, to)
	return context == Implicit
}
