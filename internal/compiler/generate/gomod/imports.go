package gomod

import (
	"go/parser"
	"go/token"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// foreignImports lists what the module's files, under any build tags, import from the modules that it requires.
// It leaves out other imports, which the go command would search the network for, and files that it cannot read.
func foreignImports(moduleDir string, file *modfile.File) []string {
	found := map[string]bool{}
	_ = filepath.WalkDir(moduleDir+string(filepath.Separator), func(name string, entry fs.DirEntry, err error) error {
		switch name = filepath.Clean(name); {
		case err != nil, name == filepath.Clean(moduleDir):
		case entry.IsDir() && (ignored(entry.Name()) || Root(name) == name):
			return filepath.SkipDir
		case !entry.IsDir() && filepath.Ext(name) == ".go":
			for _, path := range importsIn(name) {
				if module.CheckImportPath(path) == nil && !within(path, file.Module.Mod.Path) && provides(file, path) {
					found[path] = true
				}
			}
		}
		return nil //nolint:nilerr // the go command cannot build what cannot be read either
	})
	return slices.Sorted(maps.Keys(found))
}

// ignored reports whether the go command passes over a folder.
func ignored(folder string) bool {
	return folder == "vendor" || folder == "testdata" || strings.HasPrefix(folder, ".") || strings.HasPrefix(folder, "_")
}

func importsIn(name string) (paths []string) {
	if code, _ := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly); code != nil {
		for _, spec := range code.Imports {
			path, _ := strconv.Unquote(spec.Path.Value)
			paths = append(paths, path)
		}
	}
	return paths
}

func provides(file *modfile.File, path string) bool {
	return slices.ContainsFunc(file.Require, func(r *modfile.Require) bool { return within(path, r.Mod.Path) })
}
