package engine

import "cmp"

// halving limits the size of a statement while a row that the database refuses is being singled out. It is zero otherwise.
type halving int

// of is how many rows the next statement may have.
func (h halving) of(usual int) int { return cmp.Or(int(h), usual) }

func (h *halving) failed(rows int) { *h = halving(max(1, rows/2)) }

func (h *halving) passed(usual int) {
	if *h *= 2; int(*h) > usual {
		*h = 0
	}
}
