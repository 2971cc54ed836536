package project

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"golang.org/x/mod/modfile"

	"github.com/qgen-go/qgen/internal/compiler/source"
)

const configName = "qgen.yaml"

// ErrNone means that a module has no project yet.
var ErrNone = errors.New("no " + configName + " or schema folder")

// Load finds the project that dir is in and reads its settings. The project's
// folder is dir, or its nearest parent within the module, that has qgen.yaml
// or schema/. Mistakes in qgen.yaml come as a diag.List.
func Load(dir string) (*Project, error) {
	start, err := filepath.Abs(dir)
	if err != nil {
		return nil, err
	}
	if !isFolder(start) {
		return nil, fmt.Errorf("%s is not a folder", start)
	}
	p := &Project{Namespace: "queue", Schema: "schema", Queries: "queries", Gen: "gen", Format: Native}
	if err := p.locate(start); err != nil {
		return nil, err
	}
	if err := p.readModule(); err != nil {
		return nil, err
	}
	if err := p.configure(); err != nil {
		return nil, err
	}
	p.Migrations = p.Gen + "/migrations"
	return p, nil
}

func (p *Project) locate(start string) error {
	for dir := start; p.ModuleDir == ""; dir = filepath.Dir(dir) {
		if p.Dir == "" && exists(filepath.Join(dir, "qgen.yml")) {
			return fmt.Errorf("%s would not be read; rename it to %s", filepath.Join(dir, "qgen.yml"), configName)
		}
		if p.Dir == "" && (exists(filepath.Join(dir, configName)) || isFolder(filepath.Join(dir, "schema"))) {
			p.Dir = dir
		}
		if exists(filepath.Join(dir, "go.mod")) {
			p.ModuleDir = dir
		} else if dir == filepath.Dir(dir) {
			return fmt.Errorf("no go.mod in %s or above it; run `qgen init` to start a project, or `go mod init`", start)
		}
	}
	if p.Dir == "" {
		return fmt.Errorf("%w in %s or above it in its module; run `qgen init`, or change to the project's folder", ErrNone, start)
	}
	return nil
}

func (p *Project) readModule() error {
	name, err := filepath.Rel(p.Dir, filepath.Join(p.ModuleDir, "go.mod"))
	if err != nil {
		return err
	}
	file, err := source.Read(p.Dir, filepath.ToSlash(name))
	if err != nil {
		return err
	}
	module := modfile.ModulePath([]byte(file.Text))
	if module == "" {
		return errors.New(file.Name + " names no module; add a line such as `module example.com/shop`")
	}
	inner, err := filepath.Rel(p.ModuleDir, p.Dir)
	p.ImportPath = path.Join(module, filepath.ToSlash(inner))
	return err
}

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

func isFolder(name string) bool {
	info, err := os.Stat(name)
	return err == nil && info.IsDir()
}
