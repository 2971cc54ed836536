package scaffold

import (
	"bytes"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/qgen-go/qgen/internal/compiler/project"
)

// toolModules are how the paths of the migration tools' modules begin.
var toolModules = map[project.Format]string{
	project.Goose:         "github.com/pressly/goose",
	project.GolangMigrate: "github.com/golang-migrate/migrate",
}

var (
	gooseUp   = regexp.MustCompile(`(?im)^\s*--\s*\+goose\s+up\b`)
	migrateUp = regexp.MustCompile(`^\d+_.*\.up\.sql$`)
)

// signs are what a module shows of its migration tools.
type signs struct {
	folders  map[project.Format][]string // of its migrations, relative to the module
	required map[project.Format]bool     // directly, by go.mod
	goTool   bool                        // `go tool goose` runs
}

func readSigns(moduleDir string) (signs, error) {
	s := signs{folders: map[project.Format][]string{}, required: map[project.Format]bool{}}
	name := filepath.Join(moduleDir, "go.mod")
	text, err := os.ReadFile(name)
	if err != nil {
		return s, err
	}
	mod, err := modfile.Parse(name, text, nil)
	if err != nil {
		return s, err
	}
	for format, prefix := range toolModules {
		within := func(path string) bool { return strings.HasPrefix(path+"/", prefix+"/") }
		tool := slices.ContainsFunc(mod.Tool, func(t *modfile.Tool) bool { return within(t.Path) })
		s.required[format] = tool || slices.ContainsFunc(mod.Require, func(r *modfile.Require) bool { return !r.Indirect && within(r.Mod.Path) })
		s.goTool = s.goTool || tool && format == project.Goose
	}
	return s, s.findFolders(os.DirFS(moduleDir))
}

// findFolders passes over what cannot be read, and what is not the module's own code.
func (s signs) findFolders(module fs.FS) error {
	return fs.WalkDir(module, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil //nolint:nilerr // such as a database's data folder
		}
		if entry.IsDir() {
			_, noModule := fs.Stat(module, name+"/go.mod")
			if noModule == nil || strings.HasPrefix(entry.Name(), ".") ||
				slices.Contains([]string{"vendor", "node_modules", "testdata"}, entry.Name()) {
				return fs.SkipDir
			}
		} else if format := formatOf(module, name, entry); format != "" && !slices.Contains(s.folders[format], path.Dir(name)) {
			s.folders[format] = append(s.folders[format], path.Dir(name))
		}
		return nil
	})
}

// formatOf is the tool that a file is a migration for, or empty.
func formatOf(module fs.FS, name string, entry fs.DirEntry) project.Format {
	if !entry.Type().IsRegular() || path.Ext(name) != ".sql" {
		return ""
	}
	if gooseUp.Match(bytes.TrimPrefix(start(module, name), []byte("\ufeff"))) {
		return project.Goose
	}
	if migrateUp.MatchString(entry.Name()) {
		return project.GolangMigrate
	}
	return ""
}

// start is the first part of a file, which may be a large dump, or nothing if it cannot be read.
func start(module fs.FS, name string) []byte {
	f, err := module.Open(name)
	if err != nil {
		return nil
	}
	defer f.Close()
	text, _ := io.ReadAll(io.LimitReader(f, 16<<10))
	return text
}

// choose returns the module's tool, and what shows it. Migrations count for more than go.mod.
func (s signs) choose() (_ project.Format, why string, _ error) {
	goose, migrate := s.folders[project.Goose], s.folders[project.GolangMigrate]
	const both = "the module has both goose (%s) and golang-migrate (%s); choose with --migrations goose, --migrations golang-migrate or --migrations qgen"
	switch {
	case len(goose) > 0 && len(migrate) > 0:
		return "", "", fmt.Errorf(both, goose[0], migrate[0])
	case len(goose) > 0:
		return project.Goose, "Found goose's migrations in " + goose[0], nil
	case len(migrate) > 0:
		return project.GolangMigrate, "Found golang-migrate's migrations in " + migrate[0], nil
	case s.required[project.Goose] && s.required[project.GolangMigrate]:
		return "", "", fmt.Errorf(both, "in go.mod", "in go.mod")
	case s.required[project.Goose]:
		return project.Goose, "Found goose in go.mod", nil
	case s.required[project.GolangMigrate]:
		return project.GolangMigrate, "Found golang-migrate in go.mod", nil
	}
	return project.Native, "Found neither goose nor golang-migrate, so qgen applies its own migrations", nil
}
