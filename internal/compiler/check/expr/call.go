package expr

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/compiler/check/catalog"
)

// callee is a built-in function or operator.
type callee struct {
	name       string
	overloads  []*catalog.Overload
	isOperator bool
}

func operator(name string) callee { return callee{name, catalog.Operator(name), true} }

// chooses reports whether arguments of these types lead to the same call.
func (f callee) chooses(call catalog.Call, types []catalog.Type) bool {
	other, err := catalog.Choose(f.overloads, types, f.isOperator)
	return err == nil && other.Same(call)
}

func (f callee) describe(types []catalog.Type) string {
	if !f.isOperator {
		return fmt.Sprintf("the function %s(%s)", f.name, typeList(types))
	}
	last := len(types) - 1
	return "the operator " + strings.TrimSpace(typeList(types[:last])+" "+spelling(f.name)+" "+types[last].String())
}

func typeList(types []catalog.Type) string {
	names := make([]string, len(types))
	for i, t := range types {
		names[i] = t.String()
	}
	return strings.Join(names, ", ")
}

// choose reports false if the call is in error, or an argument is opaque.
func (c *compiler) choose(f callee, types []catalog.Type, at int32) (catalog.Call, bool) {
	if slices.Contains(types, catalog.Type{}) {
		return catalog.Call{}, false
	}
	call, err := catalog.Choose(f.overloads, types, f.isOperator)
	switch {
	case errors.Is(err, catalog.ErrAmbiguous):
		c.fail(at, "%s %v; cast its arguments", f.describe(types), err)
	case err != nil:
		c.fail(at, "%s %v; check the types, or add a cast", f.describe(types), err)
	case call.Immutable:
	case f.isOperator && slices.Contains(call.Args, catalog.Named("timestamptz")):
		c.mutable(at, f.describe(types), "subtract one timestamptz from another, or use AT TIME ZONE 'UTC'")
	case f.isOperator:
		c.mutable(at, f.describe(types), "cast both sides to one type")
	default:
		c.mutable(at, f.describe(types), inCode)
	}
	return call, err == nil
}

const inCode = "test this in the producer or the handler"

// apply checks a call. It returns the arguments in their simplest form, and
// the type of the result.
func (c *compiler) apply(f callee, args []value, at int32) ([]value, catalog.Type) {
	call, ok := c.choose(f, typesOf(args), at)
	if !ok {
		return args, catalog.Type{}
	}
	args = c.convertAll(args, func(i int) catalog.Type { return call.Args[i] })
	if f.isOperator && len(args) == 2 {
		c.compared(f.name, args[0], args[1])
		c.compared(f.name, args[1], args[0])
	}
	return simplest(args, func(types []catalog.Type) bool { return f.chooses(call, types) }), call.Returns
}
