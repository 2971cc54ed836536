package backoff

import (
	"math"
	"testing"
	"time"
)

func TestDelayDoublesWithinItsRange(t *testing.T) {
	r := Range{time.Second, 6 * time.Hour}
	for failures, nominal := range map[int]time.Duration{
		0: time.Second, 1: time.Second, 2: 2 * time.Second, 10: 512 * time.Second,
		31: r.Max, 64: r.Max, 310: r.Max, math.MaxInt32: r.Max,
	} {
		seen := map[time.Duration]bool{}
		for range 100 {
			d := r.After(failures)
			if d < max(r.Min, nominal*4/5) || d > min(r.Max, nominal*6/5) {
				t.Fatalf("after %d failures: %s, want about %s", failures, d, nominal)
			}
			seen[d] = true
		}
		if len(seen) < 50 {
			t.Errorf("after %d failures there is no jitter", failures)
		}
	}
}
