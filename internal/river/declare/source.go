package declare

import (
	"cmp"
	"context"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/tools/go/packages"

	"github.com/qgen-go/qgen/internal/text/diag"
)

const riverPath = "github.com/riverqueue/river"

// source is the packages that were named, with their types.
type source struct {
	dir     string
	fset    *token.FileSet
	roots   []*packages.Package
	files   []*ast.File
	info    types.Info // of all of them
	methods map[*types.Func]*ast.FuncDecl
}

func loadSource(ctx context.Context, dir string, patterns []string) (*source, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	s := &source{dir: dir, fset: token.NewFileSet(), methods: map[*types.Func]*ast.FuncDecl{}, info: types.Info{
		Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}, Defs: map[*ast.Ident]types.Object{},
		Instances: map[*ast.Ident]types.Instance{},
	}}
	const mode = packages.NeedName | packages.NeedFiles | packages.NeedImports | packages.NeedSyntax | packages.NeedTypes | packages.NeedTypesInfo
	if s.roots, err = packages.Load(&packages.Config{Context: ctx, Dir: dir, Fset: s.fset, Mode: mode}, patterns...); err != nil {
		return nil, fmt.Errorf("load the packages: %w", err)
	}
	for _, pkg := range s.roots {
		if len(pkg.Errors) > 0 {
			return nil, fmt.Errorf("%s does not load (%s); check that `go build %s` works",
				pkg.ID, strings.Join(strings.Fields(pkg.Errors[0].Msg), " "), strings.Join(patterns, " "))
		}
		s.files = append(s.files, pkg.Syntax...)
		maps.Copy(s.info.Types, pkg.TypesInfo.Types)
		maps.Copy(s.info.Uses, pkg.TypesInfo.Uses)
		maps.Copy(s.info.Defs, pkg.TypesInfo.Defs)
		maps.Copy(s.info.Instances, pkg.TypesInfo.Instances)
		for _, file := range pkg.Syntax {
			for _, decl := range file.Decls {
				if decl, ok := decl.(*ast.FuncDecl); ok && decl.Recv != nil && decl.Body != nil {
					if fn, ok := pkg.TypesInfo.Defs[decl.Name].(*types.Func); ok {
						s.methods[fn] = decl
					}
				}
			}
		}
	}
	return s, nil
}

func (s *source) pos(at token.Pos) diag.Pos {
	p := s.fset.Position(at)
	if name, err := filepath.Rel(s.dir, p.Filename); err == nil {
		p.Filename = filepath.ToSlash(name)
	}
	return diag.Pos{File: p.Filename, Line: p.Line, Column: p.Column}
}

// linePos has no column, so that like notes on one line become one.
func (s *source) linePos(at token.Pos) diag.Pos {
	p := s.pos(at)
	p.Column = 1
	return p
}

// noteIgnored lists the files that use River, and that build constraints have left out.
func (s *source) noteIgnored(notes *diag.List) {
	for _, pkg := range s.roots {
		for _, name := range pkg.IgnoredFiles {
			file, err := parser.ParseFile(s.fset, name, nil, parser.ImportsOnly)
			if err == nil && !strings.HasSuffix(name, "_test.go") &&
				slices.ContainsFunc(file.Imports, func(spec *ast.ImportSpec) bool { return strings.Contains(spec.Path.Value, riverPath) }) {
				notes.Addf(s.pos(file.Package), "this file was not read, as its build constraints leave it out; import again with GOFLAGS=-tags=TAG, or with its GOOS")
			}
		}
	}
}

// jobTypes lists the types that are given to River, and the structs that could be.
func (s *source) jobTypes(uses map[*types.TypeName]*use, notes *diag.List) (found []*types.TypeName) {
	candidates := maps.Clone(uses)
	for _, pkg := range s.roots {
		for _, name := range pkg.Types.Scope().Names() {
			declared, ok := pkg.Types.Scope().Lookup(name).(*types.TypeName)
			if !ok || declared.IsAlias() || jobType(declared.Type()) == nil {
				continue
			}
			if _, isStruct := declared.Type().Underlying().(*types.Struct); isStruct {
				candidates[declared] = nil
			}
		}
	}
	for _, args := range slices.SortedFunc(maps.Keys(candidates), func(a, b *types.TypeName) int {
		return cmp.Or(cmp.Compare(rank(a, uses[a]), rank(b, uses[b])), cmp.Compare(a.Type().String(), b.Type().String()))
	}) {
		named, _ := args.Type().(*types.Named)
		switch {
		case !slices.ContainsFunc(s.roots, func(pkg *packages.Package) bool { return pkg.Types == args.Pkg() }):
			notes.Addf(s.pos(uses[args].first), "%s has no queue; import its package too, %s", args.Name(), args.Pkg().Path())
		case named.TypeParams().Len() > 0:
			notes.Addf(s.pos(args.Pos()), "%s has no queue, as it is generic; declare one for each of its kinds", args.Name())
		default:
			found = append(found, args)
		}
	}
	return found
}

// rank puts first, of the types with one kind, that which River is given, and then that which does not just embed the other.
func rank(args *types.TypeName, u *use) (rank int) {
	if u == nil {
		rank += 2
	}
	if jobType(method(args.Type(), "Kind").Signature().Recv().Type()) != args {
		rank++
	}
	return rank
}

// jobType is the declaration of t, or of what it points to, if that satisfies JobArgs.
func jobType(t types.Type) *types.TypeName {
	named, ok := deref(t).(*types.Named)
	if !ok || types.IsInterface(named) {
		return nil
	}
	if m := method(named, "Kind"); m != nil {
		if s := m.Signature(); s.Params().Len() == 0 && s.Results().Len() == 1 && types.Identical(s.Results().At(0).Type(), types.Typ[types.String]) {
			return named.Obj()
		}
	}
	return nil
}

func (s *source) kind(args *types.TypeName) (string, bool) {
	if value := s.constant(s.returned(method(args.Type(), "Kind"))); value != nil && value.Kind() == constant.String {
		return constant.StringVal(value), true
	}
	return "", false
}

// returned is what a method returns, if it has only one return statement.
func (s *source) returned(m *types.Func) (result ast.Expr) {
	count := 0
	if decl := s.methods[m]; decl != nil {
		for node := range ast.Preorder(decl.Body) {
			if statement, ok := node.(*ast.ReturnStmt); ok {
				if count++; len(statement.Results) == 1 {
					result = statement.Results[0]
				}
			}
		}
	}
	if count != 1 {
		return nil
	}
	return result
}

func (s *source) constant(e ast.Expr) constant.Value { return s.info.Types[e].Value }

// pointedTo is e, or what it takes the address of.
func pointedTo(e ast.Expr) ast.Expr {
	if address, ok := ast.Unparen(e).(*ast.UnaryExpr); ok && address.Op == token.AND {
		e = address.X
	}
	return ast.Unparen(e)
}

// literal is the composite literal that e is, or points to.
func literal(e ast.Expr) *ast.CompositeLit {
	found, _ := pointedTo(e).(*ast.CompositeLit)
	return found
}

func method(t types.Type, name string) *types.Func {
	found, _, _ := types.LookupFieldOrMethod(t, true, nil, name)
	m, _ := found.(*types.Func)
	return m
}

func deref(t types.Type) types.Type {
	if pointer, ok := types.Unalias(t).(*types.Pointer); ok {
		t = pointer.Elem()
	}
	return types.Unalias(t)
}

// fromRiver is t, or what it points to, if that is River's type of the given name.
func fromRiver(t types.Type, name string) *types.Named {
	if named, ok := deref(t).(*types.Named); ok && named.Obj().Name() == name && inRiver(named.Obj()) {
		return named
	}
	return nil
}

func inRiver(o types.Object) bool { return o != nil && o.Pkg() != nil && o.Pkg().Path() == riverPath }
