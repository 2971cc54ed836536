// Package schema holds the SQL of the runtime's control tables.
//
// The files are a numbered list of upgrades: control.sql is the first, and the
// next is control_002_TOPIC.sql. A released file never changes. An upgrade should
// keep older code working, since projects that share a database share the tables.
// One that cannot raises the format in qgen.control; see internal/store/format.
package schema

import (
	"embed"
	"io/fs"
	"strings"
)

//go:embed control*.sql
var files embed.FS

// Upgrades returns the SQL of each upgrade, oldest first.
func Upgrades() ([]string, error) {
	entries, err := fs.ReadDir(files, ".")
	if err != nil {
		return nil, err
	}
	upgrades := make([]string, len(entries))
	for i, entry := range entries {
		text, err := files.ReadFile(entry.Name())
		if err != nil {
			return nil, err
		}
		upgrades[i] = strings.ReplaceAll(string(text), "\r\n", "\n")
	}
	return upgrades, nil
}
