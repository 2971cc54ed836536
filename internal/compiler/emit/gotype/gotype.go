// Package gotype looks at the Go types that qgen.yaml gives to columns, and
// finds how each converts to its column, so that generated code compiles.
package gotype

import (
	"context"
	"fmt"
	"go/types"
	"path"
	"slices"

	"golang.org/x/tools/go/packages"

	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/diag"
)

// Via is a way to convert a type to a column's value.
type Via int

// The ways, in the order in which they are tried.
const (
	JSON       Via = iota + 1 // encoding/json
	Prefix                    // netip.Prefix, for inet
	Scanner                   // Value and Scan methods
	Conversion                // it has the underlying type of the column's own Go type
	Marshaler                 // MarshalText and UnmarshalText methods
)

// Route is how one column's type converts.
type Route struct {
	Package string // the name of the type's package
	Via     Via
}

// Resolve loads the types of the project's overrides. It runs the go command
// only if there are any.
func Resolve(ctx context.Context, p *project.Project, schema *model.Schema) (map[*model.Column]Route, error) {
	loaded, err := load(ctx, p)
	if err != nil {
		return nil, err
	}
	routes := map[*model.Column]Route{}
	var errs diag.List
	for _, q := range schema.Queues {
		for _, c := range q.Columns {
			if c.GoType == nil {
				continue
			}
			route, err := resolve(c, loaded[c.GoType.Import], path.Join(p.ImportPath, p.Gen))
			if err != nil {
				i := slices.IndexFunc(p.Types, func(o project.TypeOverride) bool {
					return o.Type == *c.GoType && o.Queue == q.Name && o.Column == c.Name
				})
				pos := c.Pos
				if i >= 0 {
					pos = p.Types[i].Pos
				}
				errs.Addf(pos, "%s.%s: %v", q.Name, c.Name, err)
			}
			routes[c] = route
		}
	}
	return routes, errs.Err()
}

func load(ctx context.Context, p *project.Project) (map[string]*packages.Package, error) {
	var paths []string
	for _, override := range p.Types {
		if override.Type.Import != "" {
			paths = append(paths, "pattern="+override.Type.Import)
		}
	}
	if len(paths) == 0 {
		return nil, nil
	}
	config := &packages.Config{Context: ctx, Dir: p.Dir, Mode: packages.NeedName | packages.NeedTypes | packages.NeedImports}
	list, err := packages.Load(config, paths...)
	if err != nil {
		return nil, fmt.Errorf("load the Go types that qgen.yaml names: %w", err)
	}
	byPath := map[string]*packages.Package{}
	for _, pkg := range list {
		byPath[pkg.PkgPath] = pkg
	}
	return byPath, nil
}

func resolve(c *model.Column, pkg *packages.Package, generated string) (Route, error) {
	var route Route
	scope := types.Universe
	if importPath := c.GoType.Import; importPath != "" {
		if err := importable(importPath, pkg, generated); err != nil {
			return route, err
		}
		route.Package, scope = pkg.Name, pkg.Types.Scope()
	}
	name, ok := scope.Lookup(c.GoType.Name).(*types.TypeName)
	if !ok || name.Pkg() != nil && !name.Exported() {
		return route, fmt.Errorf("package %q exports no type %s; write the import path, a dot and the type's name", c.GoType.Import, c.GoType.Name)
	}
	if generic, ok := name.Type().(interface{ TypeParams() *types.TypeParamList }); ok && generic.TypeParams().Len() > 0 {
		return route, fmt.Errorf("%s is generic; declare an alias of the instance that you want, and name that", name.Name())
	}
	var err error
	route.Via, err = choose(name.Type(), c.Type.Resolve())
	return route, err
}
