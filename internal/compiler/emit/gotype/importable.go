package gotype

import (
	"fmt"
	"strings"

	"golang.org/x/tools/go/packages"
)

// importable says why the generated package could not import pkg.
func importable(importPath string, pkg *packages.Package, generated string) error {
	if pkg == nil {
		return fmt.Errorf("there is no package %s; write the full import path", importPath)
	}
	cycle := false
	packages.Visit([]*packages.Package{pkg}, func(p *packages.Package) bool {
		cycle = cycle || p.ID == generated
		return !cycle
	}, nil)
	parent := importPath[:strings.LastIndex(importPath+"/", "/internal/")+1] // empty unless it is internal
	switch {
	case cycle:
		return fmt.Errorf("%s imports the generated package, which therefore cannot import it; move the type to a package of its own", importPath)
	case len(pkg.Errors) > 0:
		return fmt.Errorf("%s does not load (%s); check the path, and that `go build %[1]s` works", importPath, strings.Join(strings.Fields(pkg.Errors[0].Msg), " "))
	case pkg.Name == "main":
		return fmt.Errorf("%s is a program and cannot be imported; move the type to a package of its own", importPath)
	case !strings.HasPrefix(generated+"/", parent):
		return fmt.Errorf("%s is internal, and out of the reach of %s; move the type", importPath, generated)
	}
	return nil
}
