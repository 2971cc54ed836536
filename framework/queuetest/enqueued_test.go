package queuetest_test

import (
	"strings"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/queuetest"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func TestWantEnqueuedShowsOnlyWhatDiffers(t *testing.T) {
	r := newRig(t)
	r.must(r.Plain.EnqueueMany(r.ctx, []gen.PlainParams{{N: 111}, {N: 222, Note: new("got")}}))
	r.must(r.Plain.Enqueue(r.ctx, gen.PlainParams{N: 111}, framework.Delay(time.Hour)))
	twin, noted := gen.Plain{N: 111}, gen.Plain{N: 222, Note: new("got")}
	queuetest.WantEnqueued(t, &r.Plain, noted, twin, twin)

	failure := wantFailure(t, func(t testing.TB) {
		queuetest.WantEnqueued(t, &r.Plain, twin, twin, gen.Plain{N: 222, Note: new("wanted")})
	}, "gen.Plain", `"wanted"`, `"got"`)
	if strings.Contains(failure, "111") {
		t.Errorf("it shows messages that match:\n%s", failure)
	}
	wantFailure(t, func(t testing.TB) { queuetest.WantEnqueued(t, &r.Plain, twin, noted) }, "want 2", "got 3", "111")
	wantFailure(t, func(t testing.TB) { queuetest.WantEnqueued(t, &r.Plain) }, "want 0", "222")
	wantFailure(t, func(t testing.TB) { queuetest.WantEnqueued(t, &r.Brisk, gen.Brisk{N: 333}) }, "got 0", "333")
}

func TestWantEnqueuedInsideATransaction(t *testing.T) {
	r := newRig(t)
	tx, err := r.pool.Begin(r.ctx) // left open, which must not hang the end of the test
	r.must(nil, err)
	inside := r.WithTx(tx)
	for _, n := range []int64{1, 2} {
		r.must(inside.Plain.Enqueue(r.ctx, gen.PlainParams{N: n}))
		if entries := queuetest.Entries(t, &inside.Plain); len(entries) != int(n) {
			t.Errorf("after %d: %+v", n, entries)
		}
	}
	queuetest.WantEnqueued(t, &inside.Plain, gen.Plain{N: 1}, gen.Plain{N: 2})
	queuetest.WantEnqueued(t, &r.Plain)
	r.drain(r.worker(succeed, "plain"), queuetest.Tally{})
}

func TestEntriesReadsEveryPage(t *testing.T) {
	r := newRig(t)
	r.must(r.Plain.EnqueueMany(r.ctx, many(2500, func(n int64) gen.PlainParams { return gen.PlainParams{N: n} })))
	if entries := queuetest.Entries(t, &r.Plain); len(entries) != 2500 || entries[2499].Message.N != 2500 {
		t.Errorf("got %d entries", len(entries))
	}
}
