// Package display writes tables and JSON for a terminal. Whatever text passes through it stays text.
package display

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// Table lines up cells in columns. The zero value is empty and ready to use.
type Table struct {
	Right []int // the columns to align on the right, from 0
	rows  [][]string
}

// Row adds a row, and escapes what is not printable in it.
func (t *Table) Row(cells ...string) {
	row := make([]string, len(cells))
	for i, cell := range cells {
		row[i] = plaintext.Line(cell)
	}
	t.rows = append(t.rows, row)
}

func (t *Table) String() string {
	var widths []int
	for _, row := range t.rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], cellsOf(cell))
		}
	}
	var out strings.Builder
	for _, row := range t.rows {
		padded := make([]string, len(row))
		for i, cell := range row {
			switch pad := widths[i] - cellsOf(cell); {
			case slices.Contains(t.Right, i):
				padded[i] = strings.Repeat(" ", pad) + cell
			case i < len(row)-1:
				padded[i] = cell + strings.Repeat(" ", pad)
			default: // the last may be as wide as a whole message
				padded[i] = cell
			}
		}
		out.WriteString(strings.TrimRight(strings.Join(padded, "  "), " ") + "\n")
	}
	return out.String()
}

// cellsOf is how wide a terminal draws s.
func cellsOf(s string) (cells int) {
	for _, r := range s {
		if kind := width.LookupRune(r).Kind(); kind == width.EastAsianWide || kind == width.EastAsianFullwidth {
			cells += 2
		} else if !unicode.Is(unicode.Mn, r) {
			cells++
		}
	}
	return cells
}
