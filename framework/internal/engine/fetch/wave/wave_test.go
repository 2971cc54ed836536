package wave

import (
	"slices"
	"testing"
	"time"
)

func TestWidth(t *testing.T) {
	// F, P and E are full, partial and empty receives; a dot is a pause longer than the memory.
	for receives, want := range map[string][]int{
		"FFFFFFFF": {2, 2, 4, 4, 4, 4, 8, 8},
		"FFFFFP":   {2, 2, 4, 4, 4, 2},
		"FFFP":     {2, 2, 4, 1},
		"FFFEF":    {2, 2, 4, 1, 4},
		"FFFE.F":   {2, 2, 4, 1, 1, 2},
	} {
		w, now := New(8), time.Unix(1e9, 0)
		var got []int
		for _, receive := range receives {
			switch receive {
			case 'F':
				w.Full(now)
			case 'P':
				w.Partial()
			case 'E':
				w.Empty()
			default:
				now = now.Add(memory)
			}
			got = append(got, w.Width())
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: widths %v, want %v", receives, got, want)
		}
	}
}
