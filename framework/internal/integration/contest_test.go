package integration

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// A planner that expects one row may run a subquery with LIMIT once for each row that there is.
func TestOneSlotLeasesOneRowUnderAnyPlan(t *testing.T) {
	r := newRig(t)
	r.Exec("ALTER TABLE queue.plain SET (autovacuum_enabled = off)")
	for _, off := range []string{"", "hashjoin mergejoin material hashagg sort", "nestloop", "tidscan", "indexscan", "indexscan bitmapscan tidscan"} {
		r.Exec("TRUNCATE queue.plain; INSERT INTO queue.plain (n) VALUES (0); ANALYZE queue.plain")
		r.fill("plain", 50)
		pool := pgtest.Connect(t, r.direct, func(c *pgxpool.Config) {
			for method := range strings.FieldsSeq(off) {
				c.ConnConfig.RuntimeParams["enable_"+method] = "off"
			}
		})
		ctx, cancel := context.WithTimeout(t.Context(), pgtest.Patience)
		var leased string
		r.Must(build(r, pool, concurrency("plain", 1), func(ctx context.Context, _ *framework.Job[gen.Plain]) error {
			defer cancel()
			return r.Pool.QueryRow(ctx, "SELECT array_agg(n)::text FROM queue.plain WHERE q_token IS NOT NULL OR q_attempt > 0").Scan(&leased)
		}).Run(ctx))
		if cancel(); leased != "{0}" {
			t.Errorf("without %q the lease changed rows %s", off, leased)
		}
	}
}

// No poll and no notification will come, so a worker that took the failure for an empty queue would not ask again.
func TestFailingLeaseIsRetriedWithBackoff(t *testing.T) {
	r := newRig(t)
	r.fill("plain", 1)
	r.Exec(`CREATE SEQUENCE tries;
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$
			BEGIN IF nextval('public.tries') <= 6 THEN RAISE 'out of order'; END IF; RETURN NEW; END $$;
		CREATE TRIGGER refuse BEFORE UPDATE ON queue.plain FOR EACH ROW EXECUTE FUNCTION refuse()`)
	sent := make(chan time.Time, 100)
	trips := &tripTracer{hold: func() { sent <- time.Now() }}
	handle, jobs := forward[gen.Plain](1)
	r.run(build(r, pgtest.Connect(t, r.url, trips.install), framework.Config{PollOnly: true, PollInterval: time.Hour}, handle))
	if job := await(r, jobs); job.Attempt != 1 {
		t.Errorf("the first run is attempt %d", job.Attempt)
	}
	r.untilLogged("out of order")
	last := await(r, sent)
	for failures := range 6 {
		next := await(r, sent)
		if least := min(16*time.Millisecond<<failures, 400*time.Millisecond); next.Sub(last) < least {
			t.Errorf("after %d failures it waited %s, want at least %s", failures+1, next.Sub(last), least)
		}
		last = next
	}
}

func TestStaleWorkerChangesNothingOfAFinishedMessage(t *testing.T) {
	r := newRig(t)
	r.fill("brisk", 1)
	pool, proxy := r.proxied()
	started, resume := make(chan bool, 1), make(chan bool)
	r.run(build(r, pool, concurrency("brisk", 1), func(ctx context.Context, _ *framework.Job[gen.Brisk]) error {
		started <- true
		<-ctx.Done()
		<-resume
		return framework.Fail(errors.New("stale"))
	}))
	await(r, started)
	proxy.Silence(true)
	work(r, framework.Config{}, succeed[gen.Brisk])
	r.untilDrained("brisk")
	const row = "SELECT m.xmin::text || m::text FROM queue.brisk m"
	finished := scalar[string](r, row)

	proxy.Silence(false)
	proxy.Reset()
	close(resume)
	r.untilLogged("lease lost")
	r.expectRows("brisk", "done/2")
	r.expect(finished, row)
}

func TestSkippedTwinOfADeadWorkersMessageBlocksNothing(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.single (n, q_attempt, q_token, q_leased_until) VALUES (1, 1, 7, now() + interval '1 s')")
	receipts, err := r.client.Single.EnqueueMany(t.Context(), []gen.SingleParams{single(1), single(2)})
	if r.Must(err); !receipts[0].Duplicate || receipts[1].Duplicate {
		t.Errorf("the receipts are %+v", receipts)
	}
	work(r, framework.Config{}, succeed[gen.Single])
	r.untilDrained("single")
	_, err = r.client.Single.Enqueue(t.Context(), single(1))
	r.Must(err)
	r.untilDrained("single")
	r.expectRows("single", "done/2 done/1 done/1")
}
