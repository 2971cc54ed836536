package gomod

import (
	"cmp"
	"context"
	"fmt"
	"go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
)

const river = "github.com/riverqueue/river"

// describe says how go.mod has changed for the modules that were missing.
func describe(before, after *modfile.File, missing []string) (notes []string) {
	for _, r := range after.Require {
		if slices.Contains(missing, r.Mod.Path) {
			notes = append(notes, fmt.Sprintf("added %s %s to go.mod", r.Mod.Path, r.Mod.Version))
		}
	}
	slices.Sort(notes)
	if from, to := goLine(before), goLine(after); from != to {
		notes = append(notes, fmt.Sprintf("raised the go line of go.mod from %s to %s, which qgen needs", from, to))
	}
	var indirect []string
	for _, r := range raised(before, after) {
		change := fmt.Sprintf("%s from %s to %s", r.Mod.Path, r.Mod.Version, required(after, r.Mod.Path))
		switch {
		case r.Mod.Path == river:
			notes = append(notes, "raised "+change+", which qgen needs; read River's changelog, and run `river migrate-up` before you deploy")
		case r.Indirect:
			indirect = append(indirect, change)
		default:
			notes = append(notes, "raised "+change+", which qgen needs")
		}
	}
	if len(indirect) > 0 {
		notes = append(notes, "raised these indirect requirements: "+strings.Join(indirect, ", "))
	}
	return notes
}

// raised returns the earlier requirements whose version has changed.
func raised(before, after *modfile.File) []*modfile.Require {
	return slices.DeleteFunc(slices.Clone(before.Require), func(r *modfile.Require) bool {
		return cmp.Or(required(after, r.Mod.Path), r.Mod.Version) == r.Mod.Version
	})
}

// required returns the version at which the file requires a module, or "".
func required(file *modfile.File, mod string) string {
	if i := slices.IndexFunc(file.Require, func(r *modfile.Require) bool { return r.Mod.Path == mod }); i >= 0 {
		return file.Require[i].Mod.Version
	}
	return ""
}

func goLine(file *modfile.File) string {
	if file.Go == nil {
		return "1.16" // as the go command takes it
	}
	return file.Go.Version
}

// leftToDo names the commands without which the go command will not build with the new go.mod.
// They are not run for the user, as they rewrite files that may be patched, or shared with other modules.
func leftToDo(ctx context.Context, moduleDir string, after *modfile.File) (notes []string, err error) {
	if _, err := os.Stat(filepath.Join(moduleDir, "vendor", "modules.txt")); err == nil {
		notes = append(notes, "go.mod has changed; run `go mod vendor`")
	}
	workspace, err := Workspace(ctx, moduleDir)
	if workspace == "" {
		return notes, err
	}
	text, err := os.ReadFile(workspace)
	if err != nil {
		return nil, err
	}
	work, err := modfile.ParseWork(workspace, text, nil)
	if err != nil {
		return nil, err
	}
	if work.Go == nil || version.Compare("go"+work.Go.Version, "go"+goLine(after)) < 0 {
		notes = append(notes, fmt.Sprintf("%s names an older Go than go.mod now does; run `go work use`", workspace))
	}
	return notes, nil
}
