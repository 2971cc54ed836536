package generate

import (
	"bytes"
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strconv"

	"github.com/qgen-go/qgen/internal/compiler/project"
)

const providerSet = "ProviderSet"

// usesWire reports whether the generated package is to have a ProviderSet. Where qgen.yaml does
// not say, it keeps one that it has, and gets one if the module names it. The first release wrote
// one for every project, and the program that uses it can be in another module.
func usesWire(p *project.Project) bool {
	if p.Wire != nil {
		return *p.Wire
	}
	// The generated folder comes first, and by itself, as it can be a link or lie where the go command does not look.
	return namedBelow(p, filepath.Join(p.Dir, p.Gen)) || namedBelow(p, p.ModuleDir)
}

func namedBelow(p *project.Project, root string) (found bool) {
	module, gen := os.DirFS(root), filepath.Join(p.Dir, p.Gen)
	_ = fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, _ error) error {
		switch {
		case name == ".": // which need not exist; and what cannot be read is not compiled either
		case entry.IsDir() && outsideBuild(module, name):
			return fs.SkipDir
		case entry.Type().IsRegular() && path.Ext(name) == ".go":
			if text, _ := fs.ReadFile(module, name); needsProviderSet(p, text, filepath.Join(root, path.Dir(name)) == gen) {
				found = true
				return fs.SkipAll
			}
		}
		return nil
	})
	return found
}

// outsideBuild reports whether a folder holds none of the module's own packages.
func outsideBuild(module fs.FS, folder string) bool {
	_, notModule := fs.Stat(module, path.Join(folder, "go.mod"))
	name := path.Base(folder)
	return notModule == nil || name[0] == '.' || name[0] == '_' || name == "testdata" || name == "vendor" || name == "node_modules"
}

// needsProviderSet reports whether a Go file declares or names the generated package's ProviderSet.
func needsProviderSet(p *project.Project, text []byte, inPackage bool) bool {
	if !bytes.Contains(text, []byte(providerSet)) {
		return false
	}
	// A file that is being edited still gives what could be parsed.
	file, _ := parser.ParseFile(token.NewFileSet(), "", text, parser.ParseComments|parser.SkipObjectResolution)
	if inPackage && ast.IsGenerated(file) { // where a column can give a field the same name
		return bytes.Contains(text, []byte("\nvar "+providerSet+" = "))
	}
	names := map[string]bool{".": inPackage} // by which the file knows the package
	for _, spec := range file.Imports {
		if importPath, _ := strconv.Unquote(spec.Path.Value); importPath != path.Join(p.ImportPath, p.Gen) {
			continue
		}
		if spec.Name != nil {
			names[spec.Name.Name] = true
		} else {
			names[p.Package] = true
		}
	}
	found := false
	ast.Inspect(file, func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.SelectorExpr:
			if pkg, ok := node.X.(*ast.Ident); ok {
				found = found || names[pkg.Name] && node.Sel.Name == providerSet
				return false
			}
		case *ast.Ident:
			found = found || names["."] && node.Name == providerSet
		}
		return true
	})
	return found
}
