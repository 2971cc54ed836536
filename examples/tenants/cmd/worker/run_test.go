package main

import (
	"math"
	"testing"

	"github.com/qgen-go/qgen/framework/queuetest"
)

func TestPlansShareTheQuotaAndANewcomerDoesNotWaitForThem(t *testing.T) {
	r, err := run(t.Context(), queuetest.Database(t), 4000, 320)
	if err != nil {
		t.Fatal(err)
	}
	if r.total > 1000 {
		t.Errorf("the newcomer and the question waited for %d calls", r.total)
	}
	for _, plan := range plans {
		if share := float64(8*r.calls[plan.tenant]) / float64(plan.weight*r.total); math.Abs(share-1) > 0.2 {
			t.Errorf("%s had %.2f of its share", plan.tenant, share)
		}
	}
}
