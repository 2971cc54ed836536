package scaffold

import (
	"cmp"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"golang.org/x/mod/module"

	"github.com/qgen-go/qgen/internal/compiler/generate/gomod"
)

// ownFolder holds the project where the usual paths are taken.
const ownFolder = "jobs"

// claimed are the paths in a project's folder that init or generate fills.
// None of them exists beforehand, so a failed init can remove them all.
var claimed = []string{"qgen.yaml", "schema", "queries", "gen", "sqlc.yaml", "handlers", "cmd/worker"}

// sqlc reads these too, and refuses a folder with more than one.
var otherSqlcFiles = []string{"sqlc.yml", "sqlc.json"}

// reserved are names that the go command gives a meaning of its own.
var reserved = []string{"all", "cmd", "go", "main", "std", "tool", "toolchain", "work"}

// place is where a new project goes.
type place struct {
	dir        string // absolute
	importPath string // of dir
	moduleDir  string
	modulePath string
	newModule  bool
	taken      string // the path that sent the project into ownFolder, if one did
}

func choosePlace(dir, modulePath string) (place, error) {
	return choosePlaceFor(claimed, dir, modulePath)
}

// choosePlaceFor finds a folder in which the needed paths are free.
func choosePlaceFor(needed []string, dir, modulePath string) (place, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return place{}, err
	}
	if info, err := os.Stat(dir); err == nil && !info.IsDir() {
		return place{}, fmt.Errorf("%s is a file; name a folder for the project", dir)
	}
	p := place{dir: dir}
	if err := p.chooseModule(modulePath); err != nil {
		return place{}, err
	}
	if err := p.chooseFolder(needed); err != nil {
		return place{}, err
	}
	within, err := filepath.Rel(p.moduleDir, p.dir)
	if err != nil {
		return place{}, err
	}
	p.importPath = path.Join(p.modulePath, filepath.ToSlash(within))
	if err := module.CheckImportPath(p.importPath); err != nil {
		return place{}, fmt.Errorf("%s cannot hold Go packages: %w; choose another folder", p.dir, err)
	}
	return p, nil
}

// chooseModule joins the module around the folder, unless another is named.
func (p *place) chooseModule(named string) error {
	if root := gomod.Root(p.dir); root != "" {
		existing, err := gomod.Path(root)
		if err != nil {
			return err
		}
		switch {
		case existing == gomod.Qgen && root == p.dir:
			return fmt.Errorf("%s is qgen's own checkout; name a folder for the project, as in `qgen init ../shop`", root)
		case existing == gomod.Qgen:
			// A project tried out in the checkout must not change qgen's go.mod.
		case named == "" || named == existing:
			p.moduleDir, p.modulePath = root, existing
			return nil
		case root == p.dir:
			return fmt.Errorf("%s is module %s already; leave out --module", root, existing)
		}
	}

	p.moduleDir, p.modulePath, p.newModule = p.dir, cmp.Or(named, filepath.Base(p.dir)), true
	const fix = "give the module's path with --module, as in --module example.com/shop"
	if err := module.CheckImportPath(p.modulePath); err != nil {
		return fmt.Errorf("%w; %s", err, fix)
	}
	if slices.Contains(reserved, p.modulePath) || p.modulePath == gomod.Qgen {
		return fmt.Errorf("module path %q is reserved; %s", p.modulePath, fix)
	}
	return nil
}

func (p *place) chooseFolder(needed []string) error {
	own := filepath.Join(p.dir, ownFolder)
	for _, dir := range []string{p.dir, own} {
		if isProject(dir) {
			return fmt.Errorf("%s is a qgen project already; run `qgen generate` there, or name another folder", dir)
		}
	}
	for _, name := range slices.Concat(needed, otherSqlcFiles) {
		if !exists(filepath.Join(p.dir, name)) {
			continue
		}
		if entries, err := os.ReadDir(own); exists(own) && (err != nil || len(entries) > 0) {
			return fmt.Errorf("%s has its own %s and %s; name a new folder for the project, as in `qgen init background` or `qgen init --bare background`", p.dir, name, ownFolder)
		}
		p.dir, p.taken = own, name
		break
	}
	return nil
}

// Below returns the project that init put in a folder of its own inside dir, if dir is not one itself.
func Below(dir string) (found string, ok bool) {
	found = filepath.Join(dir, ownFolder)
	return found, isProject(found) && !isProject(dir)
}

func isProject(dir string) bool {
	entries, _ := os.ReadDir(filepath.Join(dir, "queries"))
	return exists(filepath.Join(dir, "qgen.yaml")) || slices.ContainsFunc(entries, func(e os.DirEntry) bool {
		generated, _ := path.Match("*.gen.sql", e.Name())
		return generated
	})
}

// exists counts a dangling link too.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
