package catalog

import (
	"errors"
	"slices"
	"strings"
)

// Call is an overload applied to arguments, with no polymorphic type left.
type Call struct {
	*Overload
	Args    []Type // what each argument is converted to
	Returns Type
}

// Same reports whether two calls do the same to their arguments.
func (c Call) Same(other Call) bool {
	return c.Overload == other.Overload && slices.Equal(c.Args, other.Args)
}

// The reasons why Choose can fail.
var (
	ErrNoMatch   = errors.New("does not exist")
	ErrAmbiguous = errors.New("is ambiguous")
)

// Choose picks the overload that PostgreSQL would, by the steps in the chapter
// "Type Conversion" of its manual.
func Choose(overloads []*Overload, args []Type, operator bool) (Call, error) {
	exact := args
	if operator && len(args) == 2 && slices.Contains(args, Unknown) {
		known := slices.MaxFunc(args, func(a, b Type) int { return count(a != Unknown) - count(b != Unknown) })
		exact = []Type{known, known}
	}
	var fits []*Overload
	for _, o := range overloads {
		if _, ok := o.bind(args); ok {
			fits = append(fits, o)
		}
		if slices.Equal(o.Params, exact) {
			return Call{o, o.Params, o.Result}, nil
		}
	}
	if len(fits) == 0 {
		return Call{}, ErrNoMatch
	}
	fits = best(fits, args, func(arg, param Type) bool { return arg == param })
	fits = best(fits, args, func(arg, param Type) bool {
		return arg == param || arg != Unknown && param.preferred() && param.category() == arg.category()
	})
	if fits = assumeKnown(byCategory(fits, args), args); len(fits) != 1 {
		return Call{}, ErrAmbiguous
	}
	call, _ := fits[0].bind(args)
	if slices.ContainsFunc(call.Args, func(t Type) bool { return t.category() == pseudo }) {
		return Call{}, ErrAmbiguous
	}
	return call, nil
}

func (o *Overload) param(i int) Type { return o.Params[min(i, len(o.Params)-1)] }

// bind applies an overload, if the arguments convert to its parameters. A
// polymorphic parameter stays as it is if only unknown arguments bear on it.
func (o *Overload) bind(args []Type) (Call, bool) {
	if len(args) < len(o.Params)-o.optional || len(args) > len(o.Params) && !o.variadic {
		return Call{}, false
	}
	element, ok := o.element(args)
	fill := func(t Type) Type {
		switch {
		case t.category() != pseudo || element == Unknown:
			return t
		case t.wantsArray():
			return element.ArrayOf()
		}
		return element
	}
	call := Call{Overload: o, Returns: fill(o.Result)}
	for i, arg := range args {
		param := fill(o.param(i))
		if o.param(i).Name == "any" {
			param = arg
		}
		ok = ok && implicit(arg, param)
		call.Args = append(call.Args, param)
	}
	return call, ok
}

func (t Type) wantsArray() bool { return t.Name == "anyarray" || t.Name == "anycompatiblearray" }

// element is the type that an overload's polymorphic parameters agree on.
func (o *Overload) element(args []Type) (Type, bool) {
	var seen []Type
	needsEnum, compatible := false, false
	for i, arg := range args {
		param := o.param(i)
		if param.category() != pseudo || param.Name == "any" {
			continue
		}
		needsEnum = needsEnum || param.Name == "anyenum"
		compatible = compatible || strings.HasPrefix(param.Name, "anycompatible")
		switch {
		case arg == Unknown:
		case param.wantsArray() && arg.Array:
			seen = append(seen, arg.Element())
		case param.wantsArray(), arg.Array && (param.Name != "anyelement" || slices.ContainsFunc(o.Params, Type.wantsArray)):
			return Unknown, false
		default:
			seen = append(seen, arg)
		}
	}
	if compatible {
		return Common(seen)
	}
	if seen = slices.Compact(seen); len(seen) != 1 {
		return Unknown, len(seen) == 0 && !needsEnum
	}
	return seen[0], !needsEnum || seen[0].Enum != nil
}

// best keeps the overloads with the most parameters that match.
func best(fits []*Overload, args []Type, match func(arg, param Type) bool) []*Overload {
	var kept []*Overload
	most := 0
	for _, o := range fits {
		score := 0
		for i, arg := range args {
			score += count(match(arg, o.param(i)))
		}
		if score > most {
			kept, most = nil, score
		}
		if score == most {
			kept = append(kept, o)
		}
	}
	return kept
}

// byCategory takes each unknown argument for text if any overload does, or
// else for the one category that all do, and favours its preferred type.
func byCategory(fits []*Overload, args []Type) []*Overload {
	kept := slices.Clone(fits)
	for i, arg := range args {
		if arg != Unknown {
			continue
		}
		some := func(is func(Type) bool) bool {
			return slices.ContainsFunc(fits, func(o *Overload) bool { return is(o.param(i)) })
		}
		chosen := fits[0].param(i).category()
		if some(func(t Type) bool { return t.category() == text }) {
			chosen = text
		} else if some(func(t Type) bool { return t.category() != chosen }) {
			return fits
		}
		favour := some(func(t Type) bool { return t.category() == chosen && t.preferred() })
		kept = slices.DeleteFunc(kept, func(o *Overload) bool {
			return o.param(i).category() != chosen || favour && !o.param(i).preferred()
		})
	}
	if len(kept) == 0 {
		return fits
	}
	return kept
}

// assumeKnown, as a last resort, gives unknown arguments the type of the
// others, if those all have the same.
func assumeKnown(fits []*Overload, args []Type) []*Overload {
	known := slices.Compact(slices.DeleteFunc(slices.Clone(args), func(t Type) bool { return t == Unknown }))
	if len(fits) == 1 || len(known) != 1 {
		return fits
	}
	return slices.DeleteFunc(fits, func(o *Overload) bool {
		_, ok := o.bind(slices.Repeat(known, len(args)))
		return !ok
	})
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
