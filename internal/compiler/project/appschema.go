package project

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/qgen-go/qgen/internal/compiler/source"
)

// appSchema expands the app_schema setting, one path or a list, into files.
func (c *config) appSchema(node *yaml.Node) {
	if node == nil || isNull(node) {
		return
	}
	entries := []*yaml.Node{node}
	if node.Kind == yaml.SequenceNode {
		entries = node.Content
	}
	seen := map[string]bool{}
	for _, entry := range entries {
		pattern, ok := c.text("app_schema", resolve(entry))
		if !ok {
			continue
		}
		c.AppPaths = append(c.AppPaths, slashed(pattern))
		names, err := c.expand(slashed(pattern))
		if err != nil {
			c.errs.Addf(position(entry), "app_schema: %q: %v", pattern, err)
		}
		for _, name := range names {
			ours := within(name, c.Schema) || within(name, c.Queries) || within(name, c.Gen)
			if !seen[name] && !ours && !strings.HasSuffix(strings.ToLower(name), ".down.sql") {
				seen[name] = true
				c.AppSchema = append(c.AppSchema, name)
			}
		}
	}
}

func (p *Project) expand(pattern string) ([]string, error) {
	if path.IsAbs(pattern) || filepath.IsAbs(pattern) {
		return nil, errors.New("expected a path relative to qgen.yaml, so that it works in every checkout")
	}
	if strings.Contains(pattern, "**") {
		return nil, errors.New("** is not supported; name the folder, which is read with its subfolders")
	}
	matches := []string{pattern}
	if !exists(filepath.Join(p.Dir, pattern)) {
		// Globbing from a root keeps a bracket in the project's own path literal.
		root, rest := "", pattern
		for strings.HasPrefix(rest, "../") {
			root, rest = root+"../", rest[len("../"):]
		}
		var err error
		if matches, err = fs.Glob(os.DirFS(filepath.Join(p.Dir, root)), rest); err != nil {
			return nil, err
		}
		if len(matches) == 0 {
			return nil, errors.New("no such file or folder; paths are relative to qgen.yaml")
		}
		for i := range matches {
			matches[i] = root + matches[i]
		}
		slices.SortFunc(matches, source.Compare)
	}
	var names []string
	for _, match := range matches {
		found := []string{match}
		if isFolder(filepath.Join(p.Dir, match)) {
			var err error
			if found, err = source.List(p.Dir, match); err != nil {
				return nil, err
			}
		}
		for _, name := range found {
			// A path may leave the project's folder and come back into it.
			direct, err := filepath.Rel(p.Dir, filepath.Join(p.Dir, name))
			if err != nil {
				return nil, err
			}
			names = append(names, filepath.ToSlash(direct))
		}
	}
	return names, nil
}
