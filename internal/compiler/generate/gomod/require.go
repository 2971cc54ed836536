// Package gomod keeps a user's go.mod able to build the code that qgen writes.
// qgen's module is unpublished, so it comes from a checkout or from the module
// cache, and no registry is ever asked for it.
package gomod

import (
	"context"
	"errors"
	"fmt"
	"go/version"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// Qgen is the path of qgen's module.
const Qgen = "github.com/qgen-go/qgen"

// ours are the modules that generated code imports of its own accord. Their
// versions come from qgen's go.mod, unless the project asks for newer ones.
var ours = []string{Qgen, "github.com/jackc/pgx/v5", "github.com/google/wire", "github.com/google/uuid", "go.opentelemetry.io/otel"}

// Needs is what a module should provide.
type Needs struct {
	Imports  []string // import paths
	Tools    []string // import paths of commands, for `go tool`
	Checkout string   // of qgen; if empty, the code that this binary was built from
}

// Require makes the module provide the import paths, and returns lines for the user
// that say what it added and raised. If go.mod provides them all already, it changes
// nothing and runs no process. On failure go.mod is left as it was.
func Require(ctx context.Context, moduleDir string, imports []string) (notes []string, err error) {
	return Provide(ctx, moduleDir, Needs{Imports: imports})
}

// Provide is like Require, but also takes tools and a checkout.
func Provide(ctx context.Context, moduleDir string, needs Needs) (notes []string, err error) {
	file, err := read(moduleDir)
	if err != nil {
		return nil, err
	}
	var missing, packages []string
	for _, path := range slices.Concat(needs.Imports, needs.Tools) {
		if err := module.CheckImportPath(path); err != nil {
			return nil, err
		}
		i := slices.IndexFunc(ours, func(mod string) bool { return within(path, mod) })
		if i < 0 {
			if err := checkForeign(ctx, moduleDir, file, path); err != nil {
				return nil, err
			}
			continue
		}
		if !slices.Contains(needs.Tools, path) {
			packages = append(packages, path)
		}
		if !has(file, ours[i]) && !slices.Contains(missing, ours[i]) {
			missing = append(missing, ours[i])
		}
	}
	if len(missing) == 0 && len(needs.Tools) == 0 {
		return nil, nil
	}

	restore, err := Snapshot(moduleDir)
	if err != nil {
		return nil, err
	}
	after, err := extend(ctx, moduleDir, packages, needs)
	if err == nil {
		err = keepBuilding(ctx, moduleDir, file, after)
	}
	if err == nil {
		after, err = read(moduleDir)
	}
	if err == nil {
		notes, err = leftToDo(ctx, moduleDir, after)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("update go.mod: %w", err), restore())
	}
	return append(describe(file, after, missing), notes...), nil
}

// keepBuilding completes go.mod and go.sum for the user's own code, which now gets other versions.
func keepBuilding(ctx context.Context, moduleDir string, before, after *modfile.File) error {
	changed := raised(before, after)
	if len(changed) == 0 && goLine(before) == goLine(after) {
		return nil
	}
	// With -e, a package that is not for this system, or was broken already, is no error.
	args := []string{"-e"}
	for _, tool := range before.Tool {
		args = append(args, tool.Path)
	}
	if err := resolve(ctx, moduleDir, foreignImports(moduleDir, before), args); err != nil || len(changed) == 0 {
		return err
	}
	// This gets the checksums of those that only another system's files import.
	args = []string{"mod", "download"}
	for _, r := range changed {
		args = append(args, r.Mod.Path)
	}
	return edit(ctx, moduleDir, args...)
}

// extend writes go.mod and go.sum, and returns the new go.mod.
func extend(ctx context.Context, moduleDir string, packages []string, needs Needs) (*modfile.File, error) {
	file, err := read(moduleDir)
	if err != nil {
		return nil, err
	}
	if !has(file, Qgen) {
		from := source{version: unversioned}
		replaced := slices.ContainsFunc(file.Replace, func(r *modfile.Replace) bool { return r.Old == module.Version{Path: Qgen} })
		if !replaced {
			if from, err = findSource(ctx, needs.Checkout); err != nil {
				return nil, err
			}
		}
		if err := from.addTo(file); err != nil {
			return nil, err
		}
	}
	// The go command would raise the version anyway, but below 1.17 it would
	// first fetch and require every module that qgen's dependencies mention.
	if version.Compare("go"+goLine(file), "go1.17") < 0 {
		if err := file.AddGoStmt("1.26.0"); err != nil {
			return nil, err
		}
	}
	for _, tool := range needs.Tools {
		if err := file.AddTool(tool); err != nil {
			return nil, err
		}
	}
	if err := write(moduleDir, file); err != nil {
		return nil, err
	}
	if err := resolve(ctx, moduleDir, packages, needs.Tools); err != nil {
		return nil, err
	}
	return read(moduleDir)
}

// checkForeign checks a package that the user named. Its version is theirs to choose.
func checkForeign(ctx context.Context, moduleDir string, file *modfile.File, path string) error {
	first, _, _ := strings.Cut(path, "/")
	if !strings.Contains(first, ".") || within(path, file.Module.Mod.Path) || provides(file, path) {
		return nil
	}
	// Another module of a workspace may provide it.
	if _, err := runGo(ctx, moduleDir, []string{"GOPROXY=off"}, "list", "-mod=readonly", "-find", path); err != nil {
		return errors.Join(fmt.Errorf("no module in go.mod provides %s; run `go get %[1]s`", path), ctx.Err())
	}
	return nil
}

func has(file *modfile.File, mod string) bool {
	return file.Module.Mod.Path == mod || required(file, mod) != ""
}

func within(path, mod string) bool { return path == mod || strings.HasPrefix(path, mod+"/") }
