package fifo

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestALineKeepsItsOrderAndStaysSmall(t *testing.T) {
	var line Line[int]
	var want []int
	random, longest := rand.New(rand.NewPCG(1, 1)), 0
	for i := range 100_000 {
		switch unwanted := func(v int) bool { return v%7 == i%7 }; {
		case random.IntN(100) == 0:
			line.Remove(unwanted)
			want = slices.DeleteFunc(want, unwanted)
		case len(want) == 0 || random.IntN(2) == 0:
			line.Push(i)
			want = append(want, i)
		case line.Pop() != want[0]:
			t.Fatalf("step %d took another value than %d", i, want[0])
		default:
			want = want[1:]
		}
		if longest = max(longest, len(want)); !slices.Equal(line.All(), want) || line.Len() != len(want) || cap(line.values) > 4*longest+4 {
			t.Fatalf("step %d: has %v in room for %d, want %v", i, line.All(), cap(line.values), want)
		}
	}
}
