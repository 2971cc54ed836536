package integration

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

type tenantKey struct{}

func takeTenant(ctx context.Context) framework.Metadata {
	tenant, _ := ctx.Value(tenantKey{}).(string)
	return framework.Metadata{"tenant": tenant}
}

func TestMetadataFollowsAMessageEverywhere(t *testing.T) {
	r := newRig(t)
	tracing := func(ctx context.Context, _ framework.EnqueueCall, next func(context.Context, string) error) error {
		return next(ctx, "a trace")
	}
	client := r.client.WithHook(framework.Hooks(tracing, nil, framework.MetadataHook(takeTenant)))
	ctx := framework.WithMetadata(context.WithValue(t.Context(), tenantKey{}, "acme"), framework.Metadata{"request": `"7" é`})

	group, err := client.Charge.OpenGroup(ctx)
	r.Must(err)
	_, err = client.Charge.EnqueueMany(ctx, []gen.ChargeParams{{N: 1}, {N: 2}}, framework.InGroup(group))
	r.Must(err)
	r.Must(client.Charge.SealGroup(ctx, group, client.AlertLog.Completion(gen.AlertLogParams{N: 100, FinalState: "completion"})))
	cancelled, err := client.Charge.Enqueue(ctx, gen.ChargeParams{N: 3})
	r.Must(err)
	r.Must(client.Charge.Cancel(t.Context(), cancelled.ID))
	r.expect("a trace", "SELECT string_agg(DISTINCT q_trace, '') FROM queue.charge")

	r.run(buildFor(r, r.Pool, framework.Config{}, gen.ChargeHandlerFunc(func(ctx context.Context, job *framework.Job[gen.Charge]) error {
		if got := framework.MetadataFrom(ctx); len(got) != 2 || got["tenant"] != "acme" || got["request"] != `"7" é` {
			t.Errorf("the handler's context has %q", got)
		}
		if job.Message.N == 2 {
			return framework.Fail(errors.New("declined"))
		}
		_, err := client.AlertLog.Enqueue(ctx, gen.AlertLogParams{N: 101, FinalState: "child"})
		return err
	})))
	r.untilSQL("(SELECT count(*) FROM queue.alert_log) = 5")
	const carried = `q_metadata = '{"tenant": "acme", "request": "\"7\" é"}'`
	r.expect("done dead cancelled completion child", "SELECT string_agg(final_state, ' ' ORDER BY n) FROM queue.alert_log WHERE "+carried)
	r.expect("2", "SELECT n FROM queue.alert WHERE "+carried)
}

func TestBatchSharesWhatItsMessagesDo(t *testing.T) {
	r := newRig(t)
	r.Exec(`INSERT INTO queue.alert (n, final_state, final_error, q_metadata) VALUES
		(1, '', '', '{"tenant": "acme", "request": "a"}'), (2, '', '', '{"tenant": "acme", "request": "b", "odd": [1]}')`)
	seen := make(chan string, 2)
	r.run(buildFor(r, r.Pool, framework.Config{}, gen.AlertHandlerFunc(func(ctx context.Context, jobs []*framework.Job[gen.Alert]) error {
		text := fmt.Sprint(framework.MetadataFrom(ctx))
		for _, job := range jobs {
			text += fmt.Sprint(" ", job.Metadata(ctx))
		}
		seen <- text
		return nil
	})))
	if got, want := await(r, seen), "map[tenant:acme] map[request:a tenant:acme] map[request:b tenant:acme]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	r.Exec(`INSERT INTO queue.alert (n, final_state, final_error, q_metadata) VALUES (3, '', '', '"no object"')`)
	if got := await(r, seen); got != "map[] map[]" {
		t.Errorf("JSON that is no object gave %s", got)
	}
}

func TestMetadataThatCannotBeStoredIsRefused(t *testing.T) {
	r := newRig(t)
	for value, reason := range map[string]string{strings.Repeat("x", 2000): "2000 bytes", "a\x00": "no NUL", "\xff": "UTF-8"} {
		ctx := framework.WithMetadata(t.Context(), framework.Metadata{"request": value})
		_, err := r.client.Charge.Enqueue(ctx, gen.ChargeParams{})
		r.expectError(err, reason)
		_, err = r.client.Plain.Enqueue(ctx, gen.PlainParams{}) // which keeps none
		r.Must(err)
	}
	r.expect("0", "SELECT count(*) FROM queue.charge")
}

func TestMiddlewareAndHandlersSeeAnAttemptWhole(t *testing.T) {
	r := newRig(t)
	r.fill("brisk", 1)
	seen := make(chan string, 10)
	watch := func(ctx context.Context, call framework.Call, next func(context.Context) error) error {
		err, job := next(ctx), call.Jobs[0]
		seen <- fmt.Sprintf("%+v %d/%d snoozed=%t", job.Message.(gen.Brisk), job.Attempt, job.MaxAttempts, errors.Is(err, framework.ErrSnoozed))
		return err
	}
	calls := 0
	work(r, framework.Config{Middleware: []framework.Middleware{watch}}, func(ctx context.Context, job *framework.Job[gen.Brisk]) error {
		earlier, err := job.Errors(ctx)
		if err != nil || len(earlier) != job.Attempt-1 {
			t.Errorf("attempt %d read the errors %v, %v", job.Attempt, earlier, err)
		}
		for i, failure := range earlier {
			if failure.Attempt != i+1 || failure.Error != fmt.Sprint("failure ", i+1) || time.Since(failure.At).Abs() > time.Hour {
				t.Errorf("error %d is %+v", i, failure)
			}
		}
		if calls++; calls == 1 {
			return fmt.Errorf("not yet: %w", framework.Snooze(0))
		}
		return fmt.Errorf("failure %d", job.Attempt)
	})
	for _, want := range []string{"{N:1} 1/3 snoozed=true", "{N:1} 1/3 snoozed=false", "{N:1} 2/3 snoozed=false", "{N:1} 3/3 snoozed=false"} {
		if got := await(r, seen); got != want {
			t.Errorf("middleware saw %s, want %s", got, want)
		}
	}
}

func TestEarlierErrorsAreFoundInEachShard(t *testing.T) {
	r := newRig(t)
	r.fill("wide", 40)
	var read tally
	r.run(buildFor(r, r.Pool, framework.Config{}, gen.WideHandlerFunc(func(ctx context.Context, job *framework.Job[gen.Wide]) error {
		if job.Attempt == 1 {
			return fmt.Errorf("%d", job.Message.N)
		}
		if earlier, err := job.Errors(ctx); err == nil && len(earlier) > 0 && earlier[0].Error == fmt.Sprint(job.Message.N) {
			read.add(job.Message.N)
		}
		return nil
	})))
	r.untilDrained("wide")
	read.expectEachOnce(r, 40)
}
