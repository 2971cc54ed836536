package dispatch

import (
	"testing"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/internal/store/bucket"
)

func TestEachRefundIsSentOnceAndABucketGivesOnlySoMany(t *testing.T) {
	r := newRefunds()
	sent := func(id bucket.ID) (n int) {
		for range 10 {
			r.add(map[bucket.ID]limit.Charge{id: {}})
			n += len(r.take()) + len(r.take())
		}
		return n
	}
	one, other := bucket.ID{Name: "tokens", Key: 1}, bucket.ID{Name: "tokens", Key: 2}
	if first, second := sent(one), sent(other); first != mostRefunds || second != mostRefunds {
		t.Errorf("two keys got %d and %d refunds, want %d each", first, second, mostRefunds)
	}
	if r.forget(); sent(one) != mostRefunds {
		t.Error("a bucket's bound outlived being forgotten")
	}
}
