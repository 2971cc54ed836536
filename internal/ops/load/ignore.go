package load

import (
	"fmt"
	"slices"
	"strings"
)

// ignoring knows which of a file's columns are left out.
type ignoring struct {
	given   []string        // each a name, or names with commas between them
	columns []column        // the queue's
	names   map[string]bool // each of given whole, and in parts; true once the file has had it
	answers map[string]bool // by header or key, as JSON asks for each message
}

func newIgnoring(given []string, columns []column) ignoring {
	g := ignoring{given, columns, map[string]bool{}, map[string]bool{}}
	for _, list := range given {
		for _, name := range append(parts(list), list) {
			g.names[name] = false
		}
	}
	return g
}

func parts(list string) []string {
	return strings.FieldsFunc(list, func(c rune) bool { return c == ',' })
}

// covers reports whether a header or a key is ignored. A name is matched as
// loosely as a column's, but for the exact name of one: ignoring ID keeps id.
func (g ignoring) covers(header string) bool {
	if len(g.given) == 0 || len(header) > longestName {
		return false
	}
	covered, known := g.answers[header]
	if known {
		return covered
	}
	exact := slices.ContainsFunc(g.columns, func(c column) bool { return c.Name == header })
	for name := range g.names {
		if name == header || !exact && fold(name) == fold(header) {
			g.names[name], covered = true, true
		}
	}
	if len(g.answers) < maxCells {
		g.answers[header] = covered
	}
	return covered
}

// refuseUnused adds a problem for each name that the file lacks, since a misspelt one would let its column through.
func (g ignoring) refuseUnused(problems *Problems, line int) {
	for _, list := range g.given {
		names := parts(list)
		if len(names) == 0 {
			names = []string{list}
		}
		for _, name := range names {
			if !g.names[list] && !g.names[name] {
				problems.add(line, "", fmt.Sprintf("--ignore names %s, and the file has no such column; correct the flag, or leave it out", quote(name)))
			}
		}
	}
}

// ignoreAdvice ends a refusal of a column that the queue lacks.
func ignoreAdvice(name string) string {
	if len(name) > 60 || strings.Contains(name, "'") {
		return "To leave it out, name it with --ignore"
	}
	return "To leave it out, pass --ignore '" + name + "'"
}
