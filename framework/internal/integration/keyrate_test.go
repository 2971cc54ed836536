package integration

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// workQuota starts two workers, which report the starts of each region.
func (r *rig) workQuota(outcome handler[gen.Quota], regions ...string) map[string]chan time.Time {
	starts := map[string]chan time.Time{}
	for _, region := range regions {
		starts[region] = make(chan time.Time, 5000)
	}
	for range 2 {
		work(r, framework.Config{}, func(ctx context.Context, job *framework.Job[gen.Quota]) error {
			starts[job.Message.Region] <- time.Now()
			return outcome(ctx, job)
		})
	}
	return starts
}

func TestEachKeyKeepsToItsOwnRate(t *testing.T) {
	r := newRig(t)
	r.Must(r.client.Quota.SetKeyRate(t.Context(), gen.QuotaKey{Region: "slow"}, 1, time.Hour))
	r.Must(r.client.Quota.SetKeyRate(t.Context(), gen.QuotaKey{Region: "fast"}, 100, time.Second))
	since := time.Now()
	r.Exec(`INSERT INTO queue.quota SELECT 'slow', generate_series(1, 2000);
		INSERT INTO queue.quota SELECT 'plain', generate_series(1, 100); INSERT INTO queue.quota SELECT 'fast', generate_series(1, 200)`)
	starts := r.workQuota(succeed[gen.Quota], "slow", "plain", "fast")
	r.expectPace(starts["plain"], since, 100, 40)
	r.expectPace(starts["fast"], since, 200, 100)
	if n := len(starts["slow"]); n != 1 {
		t.Errorf("%d messages started at one an hour", n)
	}

	// The backlog that was put off for months comes back.
	r.untilSQL("SELECT count(*) = 1999 FROM queue.quota WHERE q_deferred AND q_token IS NULL AND region = 'slow'")
	r.Must(r.client.Quota.SetKeyRate(t.Context(), gen.QuotaKey{Region: "slow"}, 100_000, time.Second))
	r.untilDrained("quota")
	r.expect("2300", "SELECT count(*) FROM queue.quota WHERE q_state = 'done' AND q_attempt = 1 AND q_errors IS NULL")
	r.Must(r.client.Quota.ResetKeyRate(t.Context(), gen.QuotaKey{Region: "fast"}))
	r.expect("{100000}", "SELECT array_agg(per_second) FROM qgen.key_rates WHERE per_second IS NOT NULL")
}

func TestThrottledBrakesOnlyItsKey(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.quota SELECT region, n FROM generate_series(1, 120) n, unnest('{a,b}'::text[]) region")
	var throttled atomic.Bool
	starts := r.workQuota(func(_ context.Context, job *framework.Job[gen.Quota]) error {
		if job.Message.Region == "a" && throttled.CompareAndSwap(false, true) {
			return framework.Throttled(time.Hour, errors.New("429"))
		}
		return nil
	}, "a", "b")
	r.untilSQL("SELECT bool_and(CASE region WHEN 'b' THEN q_state = 'done' ELSE q_state = 'done' OR q_due_at > now() + interval '50 minutes' END) FROM queue.quota")
	if n := len(starts["a"]); n > 40 {
		t.Errorf("%d messages of the throttled key started", n)
	}
}
