package integration

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestLongHandlerRunsOnceWhileThePoolIsHeld(t *testing.T) {
	r := newRig(t)
	r.fill("brisk", 1)
	small := pgtest.Connect(t, r.url, func(c *pgxpool.Config) { c.MaxConns = 1 })
	var runs atomic.Int32
	long := func(ctx context.Context, _ *framework.Job[gen.Brisk]) error {
		runs.Add(1)
		_, err := small.Exec(ctx, "SELECT pg_sleep(10)") // ten leases
		return err
	}
	r.run(build(r, small, framework.Config{}, long))
	r.run(build(r, small, framework.Config{}, long))
	r.untilDrained("brisk")
	r.expectRows("brisk", "done/1")
	if runs.Load() != 1 {
		t.Errorf("the handler ran %d times", runs.Load())
	}
}

func TestStaleWorkerChangesNothing(t *testing.T) {
	for name, late := range map[string]error{"success": nil, "failure": framework.Fail(errors.New("stale"))} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.fill("brisk", 1)
			pool, proxy := r.proxied()
			started, cancelled, resume := make(chan bool), make(chan error, 1), make(chan bool)
			r.run(build(r, pool, concurrency("brisk", 1), func(ctx context.Context, _ *framework.Job[gen.Brisk]) error {
				close(started)
				<-ctx.Done()
				cancelled <- ctx.Err()
				<-resume
				return late
			}))
			await(r, started)
			proxy.Silence(true)

			second, finish := make(chan int), make(chan bool)
			work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Brisk]) error {
				second <- len(cancelled)
				<-finish
				return nil
			})
			if await(r, second) == 0 {
				t.Error("the second attempt began before the first was cancelled")
			}
			r.untilLogged("cannot keep the lease")
			proxy.Silence(false)
			proxy.Reset()
			close(resume)
			r.untilLogged("lease lost")
			r.expectRows("brisk", "queued/2")
			close(finish)
			r.untilDrained("brisk")
			r.expectRows("brisk", "done/2")
			r.expect("1", "SELECT jsonb_array_length(q_errors) FROM queue.brisk")
		})
	}
}

func TestOutcomeWaitsForALockedRow(t *testing.T) {
	r := newRig(t)
	r.fill("plain", 2)
	started, finish := make(chan bool, 2), make(chan bool)
	work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Plain]) error {
		started <- true
		<-finish
		return nil
	})
	await(r, started)
	await(r, started)
	tx := r.begin("SELECT FROM queue.plain WHERE n = 1 FOR UPDATE")
	close(finish)
	r.untilSQL("SELECT array_agg(n) = '{1}' FROM queue.plain")
	r.Must(tx.Rollback(t.Context()))
	r.untilDrained("plain")
	if len(started) > 0 || strings.Contains(r.log.String(), "lease lost") {
		t.Error("a locked row was taken for a lost lease")
	}
}

func TestLostReplyToALeaseCostsNoAttempt(t *testing.T) {
	r := newRig(t)
	pool, proxy := r.proxied()
	swallowed := proxy.SwallowReply("only in the reply")
	r.Exec("INSERT INTO queue.plain VALUES (1, 'only in the reply')")
	handle, jobs := forward[gen.Plain](2)
	r.run(build(r, pool, framework.Config{}, handle))
	await(r, swallowed)
	if job := await(r, jobs); job.Attempt != 1 {
		t.Errorf("the first run is attempt %d", job.Attempt)
	}
}

func TestLostReplyToARecordIsNoLostLease(t *testing.T) {
	r := newRig(t)
	pool, proxy := r.proxied()
	r.fill("plain", 1)
	started, finish := make(chan bool, 2), make(chan bool)
	// With its one slot taken and no sweep due, the worker's next trip carries the outcome.
	stop := r.run(build(r, pool, concurrency("plain", 1), func(context.Context, *framework.Job[gen.Plain]) error {
		started <- true
		<-finish
		return nil
	}))
	await(r, started)
	await(r, proxy.SwallowReply("COMMIT")) // a sweep's
	swallowed := proxy.SwallowReply("COMMIT")
	close(finish)
	await(r, swallowed)
	r.untilDrained("plain")
	r.Must(stop())
	if len(started) > 0 || strings.Contains(r.log.String(), "lease lost") {
		t.Error("the repeated write was taken for a lost lease")
	}
}

func TestSuccessOutlivesAnOutageLongerThanTheLease(t *testing.T) {
	r := newRig(t)
	const workers = 4
	r.fill("brisk", workers)
	pool, proxy := r.proxied()
	started, finish := make(chan bool, 2*workers), make(chan bool)
	for range workers {
		r.run(build(r, pool, concurrency("brisk", 1), func(context.Context, *framework.Job[gen.Brisk]) error {
			started <- true
			<-finish
			return nil
		}))
		await(r, started)
	}
	proxy.Silence(true)
	close(finish)
	r.untilLogged("failed; trying again")
	r.untilSQL("SELECT bool_and(q_leased_until < now()) FROM queue.brisk")
	proxy.Silence(false)
	proxy.Reset()
	r.untilDrained("brisk")
	r.expectRows("brisk", "done/1 done/1 done/1 done/1")
}

func TestSnoozeKeepsTheAttemptThatALapseGranted(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.once (n, q_attempt, q_token, q_leased_until) VALUES (1, 1, 7, now())")
	var runs atomic.Int32
	work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Once]) error {
		if runs.Add(1) == 1 {
			return framework.Snooze(0)
		}
		return nil
	})
	r.untilDrained("once")
	r.expectRows("once", "done/2")
}

func TestSlowReceiveEarnsMoreTime(t *testing.T) {
	r := newRig(t)
	r.fill("plain", 1)
	r.Exec(`CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN PERFORM pg_sleep(3); RETURN NEW; END $$;
		CREATE TRIGGER slow BEFORE UPDATE ON queue.plain FOR EACH ROW EXECUTE FUNCTION slow()`)
	work(r, framework.Config{}, succeed[gen.Plain])
	r.untilLogged("statement timeout")
	r.untilDrained("plain")
}
