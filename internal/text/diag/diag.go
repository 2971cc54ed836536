// Package diag collects the errors in a user's files, each with its position.
package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// Pos is a place in a file. Line and Column count from 1, Column in
// characters; they are zero when the whole file is meant.
type Pos struct {
	File   string // relative to the project's folder, with forward slashes
	Line   int
	Column int
}

func (p Pos) String() string {
	if p.Line == 0 {
		return p.File
	}
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// Diagnostic is one error: what is wrong, and how to mend it.
type Diagnostic struct {
	Pos     Pos
	Message string
}

// List is the errors of one run. The zero value is empty and ready to use.
type List []Diagnostic

// Addf adds an error at pos.
func (l *List) Addf(pos Pos, format string, args ...any) {
	*l = append(*l, Diagnostic{pos, fmt.Sprintf(format, args...)})
}

// Err returns the list in file order, or nil if it is empty.
func (l List) Err() error {
	if len(l) == 0 {
		return nil
	}
	sorted := slices.Clone(l)
	slices.SortStableFunc(sorted, func(a, b Diagnostic) int {
		return cmp.Or(
			cmp.Compare(a.Pos.File, b.Pos.File),
			cmp.Compare(a.Pos.Line, b.Pos.Line),
			cmp.Compare(a.Pos.Column, b.Pos.Column))
	})
	return slices.Compact(sorted)
}

// Error gives one line to each diagnostic.
func (l List) Error() string {
	lines := make([]string, len(l))
	for i, d := range l {
		lines[i] = plaintext.Line(d.Pos.String() + ": " + d.Message)
	}
	return strings.Join(lines, "\n")
}
