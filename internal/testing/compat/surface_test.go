package compat

import (
	"fmt"
	"go/types"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/qgen-go/qgen/"

func TestGoAPIKeepsToItsBaseline(t *testing.T) {
	t.Parallel()
	dir := thaw(t, frozen[0])
	must(t, regenerate(t, dir))
	checkBaseline(t, "testdata/api.txt", goSurface(t, dir, module+"framework/...", "./gen"))
}

// Each later project has a list of what is generated for its options, in every language.
func TestGeneratedCodeKeepsToItsBaseline(t *testing.T) {
	t.Parallel()
	for _, name := range frozen[1:] {
		dir := thaw(t, name)
		must(t, regenerate(t, dir))
		checkBaseline(t, "testdata/api-"+name+".txt", slices.Concat(goSurface(t, dir, "./gen"),
			typeScript.surface(read(t, dir, "clients", "queues.ts")), python.surface(read(t, dir, "clients", "queues.py"))))
	}
}

// language finds the public names of a producer: those at the top level, and their members.
type language struct {
	name        string
	top, member *regexp.Regexp
}

var (
	typeScript = language{"typescript", regexp.MustCompile(`^export \w+ (\w+)`), regexp.MustCompile(`^  (?:async |readonly |override )*([a-z]\w*)\??[(:]`)}
	python     = language{"python", regexp.MustCompile(`^(?:class )?([A-Z]\w*)`), regexp.MustCompile(`^    (?:async )?(?:def |    self\.)?([a-z]\w*)(?:\(self|: |,| = )`)}
)

func (l language) surface(source string) (lines []string) {
	within := ""
	for line := range strings.Lines(source) {
		if m := l.top.FindStringSubmatch(line); m != nil {
			within, lines = m[1], append(lines, l.name+": "+m[1])
		} else if m := l.member.FindStringSubmatch(line); m != nil && within != "" {
			lines = append(lines, l.name+": "+within+"."+m[1])
		} else if !strings.ContainsAny(line[:1], " \n") {
			within = ""
		}
	}
	return lines
}

func goSurface(t *testing.T, dir string, patterns ...string) (lines []string) {
	loaded, err := packages.Load(&packages.Config{Context: t.Context(), Dir: dir, Mode: packages.NeedName | packages.NeedTypes}, patterns...)
	must(t, err)
	for _, pkg := range loaded {
		if strings.Contains(pkg.PkgPath, "/internal/") {
			continue
		}
		if len(pkg.Errors) > 0 {
			t.Fatal(pkg.Errors)
		}
		s := surface{pkg: pkg.Types}
		for _, name := range pkg.Types.Scope().Names() {
			s.add(pkg.Types.Scope().Lookup(name))
		}
		if lines = append(lines, s.lines...); pkg.Name == "framework" && s.names >= 80 {
			t.Errorf("framework exports %d names, and is meant to be read in one sitting", s.names)
		}
	}
	return lines
}

// surface has a line for each thing in a package that a program can depend on.
type surface struct {
	pkg   *types.Package
	lines []string
	names int // with methods, and without fields
}

func (s *surface) line(format string, args ...any) {
	s.lines = append(s.lines, s.pkg.Name()+": "+fmt.Sprintf(format, args...))
}

// spell leaves out the names of parameters, which can change freely.
func spell(t types.Type) string {
	signature, ok := t.(*types.Signature)
	if !ok {
		return types.TypeString(t, (*types.Package).Name)
	}
	list := func(values *types.Tuple) string {
		var parts []string
		for v := range values.Variables() {
			parts = append(parts, spell(v.Type()))
		}
		return "(" + strings.Join(parts, ", ") + ")"
	}
	text := "func" + typeParams(signature.TypeParams()) + list(signature.Params())
	if signature.Variadic() {
		text += "..."
	}
	return text + " " + list(signature.Results())
}

func typeParams(params *types.TypeParamList) (text string) {
	for p := range params.TypeParams() {
		text += "[" + p.Obj().Name() + " " + spell(p.Constraint()) + "]"
	}
	return text
}

func (s *surface) add(o types.Object) {
	if !o.Exported() {
		return
	}
	switch s.names++; o := o.(type) {
	case *types.Const:
		s.line("const %s %s = %s", o.Name(), spell(o.Type()), o.Val())
	case *types.TypeName:
		s.addType(o.Name(), o.Type())
	default:
		s.line("%s %s", o.Name(), spell(o.Type()))
	}
}

func (s *surface) addType(name string, t types.Type) {
	if generic, ok := t.(interface{ TypeParams() *types.TypeParamList }); ok {
		name += typeParams(generic.TypeParams())
	}
	switch under := t.Underlying().(type) {
	case *types.Struct:
		s.line("type %s struct", name)
		if types.Comparable(t) {
			s.line("type %s is comparable", name)
		}
		for f := range under.Fields() {
			if f.Exported() {
				s.line("%s.%s %s", name, f.Name(), spell(f.Type()))
			}
		}
	case *types.Interface: // on one line, as a method more would break those who implement it
		var methods []string
		for m := range under.Methods() {
			methods = append(methods, m.Name()+" "+spell(m.Type()))
		}
		slices.Sort(methods)
		s.line("type %s interface{%s}", name, strings.Join(methods, "; "))
		return
	default:
		s.line("type %s %s", name, spell(under))
	}
	for m := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if receiver := "*" + name; m.Obj().Exported() {
			if s.names++; types.NewMethodSet(t).Lookup(nil, m.Obj().Name()) != nil {
				receiver = name
			}
			s.line("(%s).%s %s", receiver, m.Obj().Name(), spell(m.Type()))
		}
	}
}
