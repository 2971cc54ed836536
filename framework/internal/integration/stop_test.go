package integration

import (
	"context"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func TestStopLetsAHandlerFinish(t *testing.T) {
	r := newRig(t)
	r.fill("once", 2)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.Must(build(r, r.Pool, concurrency("once", 1), func(ctx context.Context, _ *framework.Job[gen.Once]) error {
		cancel()
		_, err := r.Pool.Exec(ctx, "SELECT pg_sleep(1.5)") // longer than its lease
		return err
	}).Run(ctx))
	r.expectRows("once", "done/1 queued/0")
}

func TestStopCostsNoAttempt(t *testing.T) {
	r := newRig(t)
	r.fill("once", 1)
	started := make(chan bool)
	stop := work(r, framework.Config{DrainTimeout: 4 * time.Second}, func(ctx context.Context, _ *framework.Job[gen.Once]) error {
		close(started)
		<-ctx.Done()
		return ctx.Err()
	})
	await(r, started)
	work(r, framework.Config{}, succeed[gen.Once])
	r.Must(stop())
	r.untilDrained("once")
	r.expectRows("once", "done/1")
	r.expect("NULL", "SELECT q_errors FROM queue.once")
}

func TestStopNamesAHandlerThatIgnoresIt(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.once (n, q_id) VALUES (1, 4711)")
	started := make(chan bool)
	stop := work(r, framework.Config{DrainTimeout: 100 * time.Millisecond}, func(context.Context, *framework.Job[gen.Once]) error {
		close(started)
		<-t.Context().Done()
		return nil
	})
	await(r, started)
	r.expectError(stop(), "queue once", "still running", "4711")
	r.untilSQL("SELECT q_leased_until < now() FROM queue.once")
}
