package record

import (
	"testing"
	"time"
)

func TestThresholdRampsUpAndResets(t *testing.T) {
	var r Ramp
	now := time.Unix(1e9, 0)
	for n := 1; n < 4*MaxBatch; n *= 2 {
		threshold := min(n, MaxBatch)
		if r.Due(threshold, now, 0).After(now) {
			t.Fatalf("%d outcomes are not written at once", threshold)
		}
		if n > 1 && r.Due(threshold-1, now, 0).Sub(now) != maxAge {
			t.Fatalf("%d outcomes do not wait for more", threshold-1)
		}
		r.Written(now, threshold)
		now = now.Add(time.Millisecond)
	}
	if now = now.Add(time.Second); r.Due(1, now, 0).After(now) {
		t.Error("the first outcome after idle waits")
	}
}
