package integration

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestAtMostOnceRunsAgainOnlyOnTheHandlersWord(t *testing.T) {
	r := newRig(t)
	first := []func(context.Context) error{
		func(context.Context) error { return errors.New("connection reset") },
		func(context.Context) error { panic("boom") },
		func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
		func(context.Context) error { return errors.Join(framework.Snooze(0), errors.New("and another")) },
		func(context.Context) error { return framework.Fail(errors.New("bounced")) },
		func(context.Context) error { return framework.RetryAfter(0, errors.New("refused")) },
		func(context.Context) error { return framework.Snooze(0) },
		func(context.Context) error { return framework.Throttled(0, errors.New("429")) },
		func(ctx context.Context) error { <-ctx.Done(); return nil },
	}
	r.fill("mail", len(first))
	runs := make([]chan bool, len(first))
	for i := range runs {
		runs[i] = make(chan bool, 5)
	}
	work(r, framework.Config{}, func(ctx context.Context, job *framework.Job[gen.Mail]) error {
		i := job.Message.N - 1
		if runs[i] <- true; len(runs[i]) == 1 {
			return first[i](ctx)
		}
		return nil
	})
	r.untilDrained("mail")
	r.expectRows("mail", "unknown/1 unknown/1 unknown/1 unknown/1 dead/1 done/2 done/1 done/1 done/1")
}

func TestLateSuccessTurnsUnknownIntoDone(t *testing.T) {
	r := newRig(t)
	r.fill("mail", 1)
	pool, proxy := r.proxied()
	started, finish := make(chan bool, 2), make(chan bool)
	slow := func(context.Context, *framework.Job[gen.Mail]) error {
		started <- true
		<-finish
		return nil
	}
	r.run(build(r, pool, framework.Config{}, slow))
	await(r, started)
	proxy.Silence(true)
	work(r, framework.Config{}, slow)
	r.untilSQL("SELECT q_state = 'unknown' FROM queue.mail")
	proxy.Silence(false)
	proxy.Reset()
	close(finish)
	r.untilSQL("SELECT q_state = 'done' FROM queue.mail")
	if len(started) > 0 {
		t.Error("it started twice")
	}
}

func TestLapseBeforeTheClaimIsNotUnknown(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.mail (n, q_attempt, q_token, q_leased_until, q_claimed) VALUES (1, 1, 7, now(), false), (2, 1, 7, now(), true)")
	work(r, framework.Config{}, succeed[gen.Mail])
	r.untilDrained("mail")
	r.expectRows("mail", "done/1 unknown/1")
}

// beforeClaim is a tracer that is called before each claim of at least one message is sent.
type beforeClaim struct {
	tripTracer
	do func()
}

func (b *beforeClaim) install(c *pgxpool.Config) { c.ConnConfig.Tracer = b }

func (b *beforeClaim) TraceBatchStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceBatchStartData) context.Context {
	if batchHas(data, "Claim") && !batchHas(data, "Lease") {
		b.do()
	}
	return ctx
}

func TestConditionIsCheckedAfterTheLease(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.mail VALUES (1, 1), (2, 1), (3, -1)") // the last makes it NULL
	unsubscribe := &beforeClaim{do: func() {
		_, _ = r.Pool.Exec(t.Context(), "INSERT INTO blocked SELECT n FROM queue.mail WHERE n = 2 AND q_token IS NOT NULL")
	}}
	handle, jobs := forward[gen.Mail](3)
	r.run(build(r, pgtest.Connect(t, r.url, unsubscribe.install), framework.Config{}, handle))
	r.untilDrained("mail")
	r.expectRows("mail", "done/1 cancelled/0 cancelled/0")
	if len(jobs) != 1 {
		t.Errorf("%d messages started", len(jobs))
	}
}

func TestConditionThatRaisesFailsOnlyItsMessage(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.mail SELECT n, (n % 70 <> 0)::int FROM generate_series(1, 200) n")
	work(r, framework.Config{}, succeed[gen.Mail])
	r.untilDrained("mail")
	r.expect("198", "SELECT count(*) FROM queue.mail WHERE q_state = 'done' AND q_attempt = 1")
	r.expect("{70,140}", "SELECT array_agg(n ORDER BY n) FROM queue.mail WHERE q_state = 'dead' AND q_errors::text LIKE '%claim failed%division by zero%'")
}

func TestHiddenRowsDoNotPassACondition(t *testing.T) {
	r := newRig(t)
	pool := r.asRole(func(role string) string {
		return "GRANT USAGE ON SCHEMA queue, qgen TO " + role + "; GRANT ALL ON ALL TABLES IN SCHEMA queue, qgen, public TO " + role
	})
	handle, jobs := forward[gen.Mail](1)
	r.run(build(r, pool, framework.Config{}, handle))
	r.untilLogged("worker started")
	r.Exec("INSERT INTO blocked VALUES (1); ALTER TABLE blocked ENABLE ROW LEVEL SECURITY; INSERT INTO queue.mail VALUES (1)")
	r.untilLogged("stopped leasing")
	r.untilSQL("SELECT q_token IS NULL FROM queue.mail")
	r.expectRows("mail", "queued/0")
	r.expectError(build(r, pool, framework.Config{}, handle).Run(t.Context()), "row-level security")
	if len(jobs) > 0 {
		t.Error("the message started")
	}
}

func TestLostReplyToAClaimStartsItOnce(t *testing.T) {
	r := newRig(t)
	r.fill("mail", 3)
	proxied, proxy := r.proxied(withSetting("synchronous_commit", "off"))
	swallowed := make(chan (<-chan struct{}), 1)
	armed := false
	tracer := &beforeClaim{do: func() {
		if !armed {
			armed = true
			swallowed <- proxy.SwallowReply("local") // what a claim sets synchronous_commit to
		}
	}}
	config := proxied.Config()
	tracer.install(config)
	pool, err := pgxpool.NewWithConfig(t.Context(), config)
	r.Must(err)
	t.Cleanup(pool.Close)
	var ran tally
	r.run(build(r, pool, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Mail]) error {
		ran.add(job.Message.N)
		return nil
	}))
	await(r, await(r, swallowed))
	r.untilDrained("mail")
	r.expectRows("mail", "done/1 done/1 done/1")
	ran.expectEachOnce(r, 3)
}

func TestStopGivesBackWhatWasClaimedAndNotStarted(t *testing.T) {
	r := newRig(t)
	r.fill("mail", 3)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	stopping := &beforeClaim{do: cancel}
	r.Must(build(r, pgtest.Connect(t, r.url, stopping.install), framework.Config{}, succeed[gen.Mail]).Run(ctx))
	r.expectRows("mail", "queued/0 queued/0 queued/0")
	work(r, framework.Config{}, succeed[gen.Mail])
	r.untilDrained("mail")
	r.expectRows("mail", "done/1 done/1 done/1")
}

func TestMessageLeasedTwiceByOneWorkerStartsOnce(t *testing.T) {
	r := newRig(t)
	r.fill("bulk_mail", 1)
	var ran tally
	r.run(buildFor(r, r.Pool, framework.Config{}, batchHandler[gen.BulkMail](func(_ context.Context, jobs []*framework.Job[gen.BulkMail]) error {
		for _, job := range jobs {
			ran.add(job.Message.N)
		}
		return nil
	})))
	r.untilSQL("SELECT q_token IS NOT NULL FROM queue.bulk_mail")
	r.Exec("UPDATE queue.bulk_mail SET q_token = NULL") // as a failover can, while it waits for its batch to fill
	r.untilSQL("SELECT q_attempt = 2 FROM queue.bulk_mail")
	r.Exec("INSERT INTO queue.bulk_mail VALUES (2), (3), (4)")
	// On a busy machine a batch can miss its start and go back, and then needs more to fill it. These are cancelled.
	r.Until("the four to be done", func() bool {
		r.Exec("INSERT INTO queue.bulk_mail VALUES (0)")
		return scalar[bool](r, "SELECT count(*) = 4 FROM queue.bulk_mail WHERE q_state = 'done'")
	})
	ran.expectEachOnce(r, 4)
}
