package gomod

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/mod/modfile"
)

// Root returns the nearest folder at or above dir that has a go.mod, or "".
// dir is absolute, and need not exist.
func Root(dir string) string {
	for {
		if info, err := os.Stat(filepath.Join(dir, "go.mod")); err == nil && !info.IsDir() {
			return dir
		}
		parent := filepath.Dir(dir)
		if parent == dir {
			return ""
		}
		dir = parent
	}
}

// Path returns the path of the module in moduleDir.
func Path(moduleDir string) (string, error) {
	file, err := read(moduleDir)
	if err != nil {
		return "", err
	}
	return file.Module.Mod.Path, nil
}

func read(moduleDir string) (*modfile.File, error) {
	name := filepath.Join(moduleDir, "go.mod")
	text, err := os.ReadFile(name)
	if err != nil {
		return nil, err
	}
	file, err := modfile.Parse(name, text, nil)
	if err != nil {
		return nil, err
	}
	if file.Module == nil {
		return nil, fmt.Errorf("%s has no module line; add one with `go mod edit -module PATH`", name)
	}
	return file, nil
}

func write(moduleDir string, file *modfile.File) error {
	file.Cleanup()
	text, err := file.Format()
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(moduleDir, "go.mod"), text, 0o644)
}

// Snapshot reads go.mod and go.sum, and returns a function that puts them back
// as they are now, absent if they are absent.
func Snapshot(moduleDir string) (restore func() error, err error) {
	saved := map[string][]byte{} // nil for a file that is absent
	for _, name := range []string{"go.mod", "go.sum"} {
		path := filepath.Join(moduleDir, name)
		if saved[path], err = os.ReadFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return func() (err error) {
		for path, text := range saved {
			if text == nil {
				err = errors.Join(err, os.RemoveAll(path))
			} else {
				err = errors.Join(err, os.WriteFile(path, text, 0o644))
			}
		}
		return err
	}, nil
}
