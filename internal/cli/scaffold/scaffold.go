// Package scaffold makes a new project, for `qgen init`.
package scaffold

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/generate"
	"github.com/qgen-go/qgen/internal/compiler/generate/gomod"
	"github.com/qgen-go/qgen/internal/compiler/project"
)

// goVersion is the oldest Go that builds qgen's framework.
const goVersion = "1.26.0"

// imports are the packages of other modules that the templates use.
var imports = []string{
	gomod.Qgen + "/framework", gomod.Qgen + "/framework/health", gomod.Qgen + "/framework/queuetest", gomod.Qgen + "/framework/telemetry",
	gomod.Qgen + "/framework/telemetry/otlp", gomod.Qgen + "/framework/telemetry/prometheus",
	"github.com/jackc/pgx/v5/pgxpool", "github.com/google/wire", "go.opentelemetry.io/otel",
}

// Options are the choices for a new project. The zero value is the usual one.
type Options struct {
	Module   string // path of a new module; by default the one around the folder, or else the folder's name
	Checkout string // of qgen; by default the code that this binary was built from
}

// Result describes a new project.
type Result struct {
	Dir   string   // absolute
	Notes []string // lines for the user
}

// Init makes a project that builds and runs, in dir or in a folder of its own
// inside dir. It overwrites nothing, and on failure removes what it made.
func Init(ctx context.Context, dir string, options Options) (Result, error) {
	p, err := choosePlace(dir, options.Module)
	if err != nil {
		return Result{}, err
	}
	restoreModule, err := gomod.Snapshot(p.moduleDir)
	if err != nil {
		return Result{}, err
	}
	b := builder{place: p}
	if err := b.build(ctx, options.Checkout); err != nil {
		return Result{}, errors.Join(err, restoreModule(), b.undo())
	}
	return Result{Dir: p.dir, Notes: b.notes}, nil
}

type builder struct {
	place
	made  []string // files and folders, in order
	notes []string
}

func (b *builder) build(ctx context.Context, checkout string) error {
	if b.taken != "" {
		b.notef("%s is taken, so the project has a folder of its own, %s/", b.taken, ownFolder)
	}
	if err := b.writeFiles(); err != nil {
		return err
	}
	changes, err := gomod.Provide(ctx, b.moduleDir, gomod.Needs{
		Imports:  imports,
		Tools:    []string{gomod.Qgen + "/cmd/qgen", "github.com/google/wire/cmd/wire"},
		Checkout: checkout,
	})
	if err != nil {
		return err
	}
	p, err := project.Load(b.dir)
	if err != nil {
		return err
	}
	if _, err := generate.Run(ctx, p, generate.Options{}); err != nil {
		return err
	}

	if b.newModule {
		if err := gomod.Tidy(ctx, b.moduleDir); err != nil {
			return err
		}
		workspace, err := gomod.Workspace(ctx, b.moduleDir)
		if workspace != "" {
			b.notef("the new module is under %s; add it with `go work use .` in its folder", workspace)
		}
		return err
	}
	b.notes = append(b.notes, changes...)
	b.notef("qgen and wire are now tools in go.mod, which lists what they need as indirect; your programs do not link that")
	b.notef("if the module has a program to run a worker in, `qgen init --bare` in place of this adds only qgen.yaml and a declaration")
	return nil
}

func (b *builder) writeFiles() error {
	files, err := render(b.importPath)
	if err != nil {
		return err
	}
	if b.newModule {
		text := fmt.Appendf(nil, "module %s\n\ngo %s\n", b.modulePath, goVersion)
		if err := b.create(filepath.Join(b.moduleDir, "go.mod"), text); err != nil {
			return err
		}
	}
	for _, f := range files {
		path := filepath.Join(b.dir, filepath.FromSlash(f.name))
		if (f.name == "README.md" || f.name == ".gitignore") && exists(path) {
			b.notef("kept your %s", f.name)
		} else if err := b.create(path, f.text); err != nil {
			return err
		}
	}
	// What generate is about to write.
	for _, name := range claimed {
		if path := filepath.Join(b.dir, name); !exists(path) {
			b.made = append(b.made, path)
		}
	}
	return nil
}

// create writes a file that must not exist.
func (b *builder) create(path string, text []byte) error {
	if err := b.mkdir(filepath.Dir(path)); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	b.made = append(b.made, path)
	_, err = f.Write(text)
	return errors.Join(err, f.Close())
}

func (b *builder) mkdir(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || dir == filepath.Dir(dir) {
		return err
	}
	if err := b.mkdir(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o755); err != nil {
		return err
	}
	b.made = append(b.made, dir)
	return nil
}

func (b *builder) undo() (err error) {
	for _, path := range slices.Backward(b.made) {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return err
}

func (b *builder) notef(format string, args ...any) {
	b.notes = append(b.notes, fmt.Sprintf(format, args...))
}
