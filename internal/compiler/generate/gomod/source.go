package gomod

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/module"
)

// sourceVariable names a checkout of qgen, for a binary that cannot find its own.
const sourceVariable = "QGEN_SOURCE"

// unversioned is the go command's own version for a module that is only ever replaced.
const unversioned = "v0.0.0-00010101000000-000000000000"

// source is where a project gets qgen from, since no registry has it.
type source struct {
	version  string
	checkout string // empty if the version is in the module cache
}

// findSource finds the code that this binary was built from, unless a checkout is named.
func findSource(ctx context.Context, named string) (source, error) {
	if named == "" {
		named = os.Getenv(sourceVariable)
	}
	if named != "" {
		dir, err := filepath.Abs(named)
		if err != nil {
			return source{}, err
		}
		if path, err := Path(dir); err != nil || path != Qgen {
			return source{}, fmt.Errorf("%s is not a checkout of qgen: it has no go.mod for module %s", dir, Qgen)
		}
		return source{unversioned, dir}, nil
	}

	const fix = "name a checkout of qgen in " + sourceVariable + ", or with `qgen init --source`"
	// Only a module that the go command fetched has a checksum.
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Path == Qgen && info.Main.Sum != "" {
		if err := checkCached(ctx, info.Main.Version); err != nil {
			return source{}, fmt.Errorf("%w; install qgen again, or %s", err, fix)
		}
		return source{version: info.Main.Version}, nil
	}

	// -trimpath removes the first clue. The binary may still lie in its checkout, or be run there.
	_, thisFile, _, _ := runtime.Caller(0)
	binary, _ := os.Executable()
	binary, _ = filepath.EvalSymlinks(binary)
	workDir, _ := os.Getwd()
	for _, clue := range []string{thisFile, binary, workDir} {
		if dir := checkoutAround(clue); dir != "" {
			return source{unversioned, dir}, nil
		}
	}
	return source{}, fmt.Errorf("cannot find the code that this qgen was built from; %s", fix)
}

// checkoutAround returns the checkout that holds path, or "".
func checkoutAround(path string) string {
	if !filepath.IsAbs(path) {
		return ""
	}
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		if module, err := Path(path); err == nil && module == Qgen {
			return path
		}
	}
	return ""
}

func checkCached(ctx context.Context, version string) error {
	cache, err := runGo(ctx, os.TempDir(), nil, "env", "GOMODCACHE")
	if err != nil {
		return err
	}
	escaped, err := module.EscapeVersion(version)
	if err != nil {
		return err
	}
	if _, err := os.Stat(filepath.Join(strings.TrimSpace(cache), filepath.FromSlash(Qgen)+"@"+escaped)); err != nil {
		return fmt.Errorf("%s@%s is no longer in the module cache", Qgen, version)
	}
	return nil
}

func (s source) addTo(file *modfile.File) error {
	if err := file.AddRequire(Qgen, s.version); err != nil || s.checkout == "" {
		return err
	}
	return file.AddReplace(Qgen, "", filepath.ToSlash(s.checkout), "")
}
