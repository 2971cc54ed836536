package integration

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// skewedRig is a rig whose workers' clock is ahead of the database's. A Go process
// cannot be given a clock of its own, so the database's is set back.
func skewedRig(t *testing.T, ahead time.Duration) *rig {
	r := newRig(t)
	r.Exec("CREATE SCHEMA skew; DROP SCHEMA queue, qgen CASCADE")
	for name, volatility := range map[string]string{"now": "STABLE", "statement_timestamp": "STABLE", "clock_timestamp": "VOLATILE"} {
		r.Exec(fmt.Sprintf("CREATE FUNCTION skew.%s() RETURNS timestamptz %s RETURN pg_catalog.%[1]s() - interval '%[3]f s'", name, volatility, ahead.Seconds()))
	}
	r.Pool = pgtest.Connect(t, r.direct, withSetting("search_path", "skew,pg_catalog,public"))
	r.Must(gen.Migrate(t.Context(), r.Pool))
	r.client = gen.NewClient(r.Pool)
	if got := time.Since(scalar[time.Time](r, "SELECT clock_timestamp()")); (got - ahead).Abs() > time.Minute {
		t.Fatalf("this clock is %s ahead of the database's, want %s", got, ahead)
	}
	return r
}

func withEachSkew(t *testing.T, test func(*rig)) {
	t.Parallel()
	for name, ahead := range map[string]time.Duration{"fast": 10 * time.Minute, "slow": -10 * time.Minute} {
		t.Run(name, func(t *testing.T) { test(skewedRig(t, ahead)) })
	}
}

func TestWrongClockStealsNoLease(t *testing.T) {
	withEachSkew(t, func(r *rig) {
		// Other workers hold two: one for five minutes more, and one that has died.
		r.Exec(`INSERT INTO queue.brisk (n, q_attempt, q_token, q_leased_until)
			VALUES (1, 1, 7, now() + interval '5 minutes'), (2, 1, 8, now() + interval '1 s'), (3, 0, NULL, NULL)`)
		lapses := scalar[time.Time](r, "SELECT q_leased_until FROM queue.brisk WHERE n = 2")
		for range 2 {
			work(r, framework.Config{}, func(ctx context.Context, job *framework.Job[gen.Brisk]) error {
				if job.Message.N != 3 {
					return nil
				}
				_, err := r.Pool.Exec(ctx, "SELECT pg_sleep(2)") // two leases
				return err
			})
		}
		r.untilSQL("SELECT q_leased_until BETWEEN clock_timestamp() AND clock_timestamp() + interval '1 s' FROM queue.brisk WHERE n = 3")
		r.untilSQL("SELECT bool_and(q_state <> 'queued') FROM queue.brisk WHERE n > 1")
		r.expectRows("brisk", "queued/1 done/2 done/1")
		r.expect("7", "SELECT q_token FROM queue.brisk WHERE n = 1")
		r.expect("true", "SELECT (q_errors->0->>'at')::timestamptz >= $1 FROM queue.brisk WHERE n = 2", lapses)
	})
}

// A start that was ten minutes late would outlast the test's pgtest.Patience.
func TestWrongClockStartsNothingEarlyOrLate(t *testing.T) {
	withEachSkew(t, func(r *rig) {
		work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Brisk]) error {
			if job.Message.N == 4 && job.Attempt == 1 {
				return framework.RetryAfter(time.Second, nil)
			}
			return nil
		})
		work(r, framework.Config{}, succeed[gen.Paced])
		work(r, framework.Config{}, succeed[gen.Tick])
		r.setYearly("soon", 1)
		r.setYearly("later", 2)

		now := scalar[time.Time](r, "SELECT now()")
		soon, later := now.Add(time.Second), now.Add(5*time.Minute)
		for n, option := range []framework.EnqueueOption{framework.Delay(time.Second), framework.At(soon), framework.Delay(5 * time.Minute), framework.At(later), nil} {
			_, err := r.client.Brisk.Enqueue(r.Context(), gen.BriskParams{N: int64(n)}, option)
			r.Must(err)
		}
		r.Exec("UPDATE qgen.schedules SET next_at = CASE schedule WHEN 'soon' THEN $1::timestamptz ELSE $2 END WHERE schedule <> ''", soon, later)
		r.fill("paced", 20)

		r.untilSQL("SELECT count(*) >= 3 FROM queue.brisk WHERE q_state = 'done'")
		r.expectRows("brisk", "done/1 done/1 queued/0 queued/0 done/2")
		r.expect("true", "SELECT min(q_finished_at) >= $1 FROM queue.brisk", soon)
		r.untilSQL("EXISTS (SELECT FROM queue.tick WHERE n = 1 AND q_state = 'done')")
		r.expect("true", "SELECT bool_and(n = 1 AND q_enqueued_at >= $1) FROM queue.tick WHERE n > 0", soon)
		r.untilDrained("paced")
		r.expect("true", "SELECT max(q_finished_at) - min(q_enqueued_at) >= interval '300 ms' FROM queue.paced") // 50 a second
	})
}
