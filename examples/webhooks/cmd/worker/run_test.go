package main

import (
	"context"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/queuetest"
)

func TestHugeAndBrokenEndpointsHarmNobodyElse(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	// The huge endpoint cannot get through its backlog before the time-out, so
	// the run ends only if the others do not wait for it.
	s := settings{endpoints: 20, events: 5, backlog: 7000, latency: 20 * time.Millisecond}
	r, err := run(ctx, queuetest.Database(t), s, t.Output())
	if err != nil {
		t.Fatal(err)
	}
	if seen := r.beforeRepair; seen.Ordinary != 100 || seen.Broken != 0 || seen.Huge == 0 {
		t.Errorf("before the repair, the endpoints had seen %+v", seen)
	}
	// Two ordinary endpoints refuse an event once, and the broken one at least once.
	if seen := r.atEnd; seen.Broken != 5 || seen.Refused < 3 || seen.Disordered != 0 {
		t.Errorf("at the end, the endpoints had seen %+v", seen)
	}
}
