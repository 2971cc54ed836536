package integration

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func TestErrorsAreRetriedAndKept(t *testing.T) {
	r := newRig(t)
	r.fill("brisk", 2)
	work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Brisk]) error {
		if job.Message.N == 1 && job.Attempt == 2 {
			return nil
		}
		return fmt.Errorf("try %d", job.Attempt)
	})
	r.untilDrained("brisk")
	r.expectRows("brisk", "done/2 dead/3")
	r.expect("1:try 1,2:try 2,3:try 3",
		`SELECT string_agg((e->>'attempt') || ':' || (e->>'error'), ',') FROM queue.brisk, jsonb_array_elements(q_errors) e WHERE n = 2`)
	r.expect("true", `SELECT bool_and(q_finished_at IS NOT NULL AND q_token IS NULL) FROM queue.brisk`)
	r.untilLogged("message is dead")
}

func TestHandlersChooseTheOutcome(t *testing.T) {
	r := newRig(t)
	r.fill("brisk", 5)
	r.Exec("UPDATE queue.brisk SET q_attempt = 2 WHERE n > 3")
	work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Brisk]) error {
		switch job.Message.N {
		case 1:
			return fmt.Errorf("wrapped: %w", framework.Fail(errors.New("bad address")))
		case 2, 4:
			return framework.RetryAfter(time.Hour, errors.New("later"))
		}
		return framework.Snooze(time.Hour)
	})
	r.untilSQL("SELECT bool_and(q_state = 'dead' OR q_due_at > now() + interval '59 minutes') FROM queue.brisk")
	r.expectRows("brisk", "dead/1 queued/1 queued/0 dead/3 queued/2")
	r.expect("wrapped: bad address|later|-|later|-", `SELECT string_agg(coalesce(q_errors->0->>'error', '-'), '|' ORDER BY n) FROM queue.brisk`)
}

type nilError struct{ text string }

func (e *nilError) Error() string { return e.text }

func TestNoFailureHarmsTheOtherMessages(t *testing.T) {
	r := newRig(t)
	failures := []func() error{
		func() error { return errors.New("nul \x00 and \xff\xfe and \x1b[2J") },
		func() error { return errors.New(strings.Repeat("é", 5<<20)) },
		func() error { return errors.New("") },
		func() error { panic("boom") },
		func() error { return (*nilError)(nil) },
		func() error { runtime.Goexit(); return nil },
	}
	r.fill("once", len(failures)+3)
	config := concurrency("once", 1) // a slot that is not freed stops the test
	config.Middleware = []framework.Middleware{func(ctx context.Context, call framework.Call, next func(context.Context) error) error {
		if call.Jobs[0].ID == int64(len(failures)+1) {
			panic("in middleware")
		}
		return next(ctx)
	}}
	work(r, config, func(_ context.Context, job *framework.Job[gen.Once]) error {
		if i := int(job.Message.N) - 1; i < len(failures) {
			return failures[i]()
		}
		return nil
	})
	r.untilDrained("once")
	r.expectRows("once", strings.Repeat("dead/1 ", 7)+"done/1 done/1")
	r.expect(`nul \x00 and \xff\xfe and \x1b[2J`, "SELECT q_errors->0->>'error' FROM queue.once WHERE n = 1")
	r.expect("true", "SELECT bool_and(octet_length(q_errors->0->>'error') BETWEEN 1 AND 2000) FROM queue.once WHERE q_state = 'dead'")
	r.expect("true", "SELECT q_errors->0->>'error' LIKE 'panic: boom%outcome_test.go%' FROM queue.once WHERE n = 4")
}

func TestKeptErrorsAreBounded(t *testing.T) {
	r := newRig(t)
	r.Exec(`INSERT INTO queue.once (n, q_errors) SELECT 1, jsonb_agg(jsonb_build_object('error', i::text)) FROM generate_series(1, 30) i`)
	work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Once]) error { return errors.New("new") })
	r.untilDrained("once")
	r.expect("30 1 3 new", `SELECT concat_ws(' ', jsonb_array_length(q_errors), q_errors->0->>'error', q_errors->1->>'error', q_errors->29->>'error') FROM queue.once`)
}

func TestTimeoutThenExpiry(t *testing.T) {
	r := newRig(t)
	var runs atomic.Int32
	// The message would expire between two polls at the default interval.
	work(r, framework.Config{PollInterval: 50 * time.Millisecond}, func(ctx context.Context, _ *framework.Job[gen.Fleeting]) error {
		runs.Add(1)
		<-ctx.Done()
		return ctx.Err()
	})
	r.untilLogged("worker started")
	_, err := r.client.Fleeting.Enqueue(t.Context(), gen.FleetingParams{})
	r.Must(err)
	r.untilDrained("fleeting") // at its expiry, and not after the hour of backoff
	r.expectRows("fleeting", "dead/1")
	r.expect("timed out after 50ms: context deadline exceeded|expired: not done within 1s",
		"SELECT string_agg(e->>'error', '|') FROM queue.fleeting, jsonb_array_elements(q_errors) e")
	if runs.Load() != 1 {
		t.Errorf("the handler ran %d times", runs.Load())
	}
}

func TestOnlyOldDoneMessagesArePruned(t *testing.T) {
	r := newRig(t)
	r.Exec(`INSERT INTO queue.brisk (n, q_state, q_finished_at)
		SELECT 0, 'done'::queue.q_state, now() - interval '2 hours' FROM generate_series(1, 12000)
		UNION ALL VALUES (1, 'done'::queue.q_state, now() - interval '50 minutes'), (2, 'dead', now() - interval '2 hours')`)
	work(r, framework.Config{}, succeed[gen.Brisk])
	r.untilSQL("NOT EXISTS (SELECT FROM queue.brisk WHERE n = 0)")
	r.expectRows("brisk", "done/0 dead/0")
}

func TestRowWithNoAttemptsLeftIsRetired(t *testing.T) {
	r := newRig(t)
	r.fill("brisk", 3)
	r.Exec("UPDATE queue.brisk SET q_attempt = 3 WHERE n = 1")
	work(r, concurrency("brisk", 1), succeed[gen.Brisk])
	r.untilDrained("brisk")
	r.expectRows("brisk", "dead/3 done/1 done/1")
}

func TestMiddlewareRunsInOrder(t *testing.T) {
	r := newRig(t)
	r.fill("once", 1)
	var calls []string
	note := func(name string) framework.Middleware {
		return func(ctx context.Context, call framework.Call, next func(context.Context) error) error {
			calls = append(calls, fmt.Sprint(name, " ", call.Queue, " ", call.Jobs[0].Attempt))
			return fmt.Errorf("%s: %w", name, next(ctx))
		}
	}
	stop := work(r, framework.Config{Middleware: []framework.Middleware{note("outer"), note("inner")}},
		func(context.Context, *framework.Job[gen.Once]) error { return errors.New("no") })
	r.untilDrained("once")
	r.Must(stop())
	r.expect("outer: inner: no", "SELECT q_errors->0->>'error' FROM queue.once")
	if want := []string{"outer once 1", "inner once 1"}; !slices.Equal(calls, want) {
		t.Errorf("calls are %q, want %q", calls, want)
	}
}
