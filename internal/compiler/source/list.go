package source

import (
	"cmp"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// List names the .sql files in folder and its subfolders. Folder and the names
// are relative to dir, with forward slashes. Hidden files are left out, and
// numbers sort by value, so that migration 2 comes before migration 10.
func List(dir, folder string) ([]string, error) {
	names, err := list(dir, folder, nil)
	slices.SortFunc(names, Compare)
	return names, err
}

// list follows symbolic links, except those that lead back to a parent.
func list(dir, folder string, parents []os.FileInfo) ([]string, error) {
	full := filepath.Join(dir, filepath.FromSlash(folder))
	self, err := os.Stat(full)
	if err != nil || slices.ContainsFunc(parents, func(p os.FileInfo) bool { return os.SameFile(p, self) }) {
		return nil, err
	}
	entries, err := os.ReadDir(full)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), ".") {
			continue
		}
		name := path.Join(folder, entry.Name())
		if info, err := os.Stat(filepath.Join(full, entry.Name())); err == nil && info.IsDir() {
			inner, err := list(dir, name, append(parents, self))
			if err != nil {
				return nil, err
			}
			names = append(names, inner...)
		} else if strings.EqualFold(path.Ext(name), ".sql") {
			names = append(names, name)
		}
	}
	return names, nil
}

var digits = regexp.MustCompile(`[0-9]+`)

// Compare orders file names as List does.
func Compare(a, b string) int {
	pad := func(number string) string { return strings.Repeat("0", max(20-len(number), 0)) + number }
	return cmp.Or(
		cmp.Compare(digits.ReplaceAllStringFunc(a, pad), digits.ReplaceAllStringFunc(b, pad)),
		cmp.Compare(a, b))
}
