package limit

import (
	"cmp"
	"slices"
)

// Claimant is a worker that wants some of a queue's global concurrency.
type Claimant struct {
	Worker int64
	Wanted int
}

// Share is one worker's part of total. Any worker can take any message, so the
// parts are simply equal, and what one cannot use goes to the rest. Every worker
// that sees the same claimants works out the same parts.
func Share(total int, worker int64, claimants []Claimant) int {
	claimants = slices.SortedFunc(slices.Values(claimants), func(a, b Claimant) int {
		return cmp.Or(cmp.Compare(a.Wanted, b.Wanted), cmp.Compare(a.Worker, b.Worker))
	})
	for i, c := range claimants {
		part := min(c.Wanted, total/(len(claimants)-i))
		if c.Worker == worker {
			return part
		}
		total -= part
	}
	return 0
}
