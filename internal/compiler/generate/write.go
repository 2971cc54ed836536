package generate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// apply makes all of the changes, or undoes those that it has made.
func (c changes) apply(dir string) error {
	undo := changes{}
	for _, name := range c.names() {
		target := filepath.Join(dir, filepath.FromSlash(name))
		old, err := os.ReadFile(target)
		if err == nil || errors.Is(err, fs.ErrNotExist) {
			err = replace(target, c[name])
		}
		if err != nil {
			for name, old := range undo {
				err = errors.Join(err, replace(filepath.Join(dir, filepath.FromSlash(name)), old))
			}
			return fmt.Errorf("write %s: %w", name, err)
		}
		undo[name] = old
	}
	return nil
}

// replace gives a file its content in one step, or removes it if content is nil.
func replace(target string, content []byte) error {
	if content == nil {
		return os.Remove(target)
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(target), "."+filepath.Base(target)+".new")
	defer os.Remove(temporary)
	if err := os.WriteFile(temporary, content, 0o666); err != nil {
		return err
	}
	return os.Rename(temporary, target)
}
