package integration

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func TestWorkerHoldsLittleMoreThanMaxBytes(t *testing.T) {
	r := newRig(t)
	const small, large, size, most = 500, 90, 1 << 20, 12 << 20
	r.fill("plain", small)
	r.Exec("INSERT INTO queue.plain SELECT n, repeat('x', $1) FROM generate_series($2::int + 1, $2 + $3) n", size, small, large)
	var ran tally
	var holding atomic.Int64
	open := make(chan struct{})
	work(r, framework.Config{MaxBytes: most}, func(ctx context.Context, job *framework.Job[gen.Plain]) error {
		if ran.add(job.Message.N); job.Message.Note != nil {
			holding.Add(size)
			select {
			case <-open:
			case <-ctx.Done():
			}
		}
		return nil
	})
	r.Until("the worker to be full", func() bool { return holding.Load() >= most-size })
	// It reports every five seconds, by which time it would have taken them all.
	since := scalar[string](r, "SELECT now()::text")
	r.untilSQL("SELECT seen_at > $1::text::timestamptz + interval '200 ms' FROM qgen.workers", since)
	if held := holding.Load(); held > most+4*(8<<20) {
		t.Errorf("the worker holds %d MiB", held>>20)
	}
	close(open)
	r.untilDrained("plain")
	ran.expectEachOnce(r, small+large)
}

func TestRowTooLargeToReadIsDeadAndHoldsUpNoOtherKey(t *testing.T) {
	r := newSerialRig(t) // it keeps the server busy
	r.Exec(`INSERT INTO queue.serial VALUES ('a', 1), (repeat('x', 135000000), 2), ('a', 3), ('b', 4)`)
	work(r, framework.Config{}, succeed[gen.Serial])
	r.untilDrained("serial")
	r.expect("2 dead true", "SELECT string_agg(n || ' ' || q_state || ' ' || ("+lastError+" LIKE '%MaxBytes%'), ',') FROM queue.serial")
}
