package integration

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/figures"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// untilCancelled is a handler that says when it has begun, and returns then's error once its context ends.
func untilCancelled[M any](then func(context.Context) error) (handler[M], <-chan int64) {
	began := make(chan int64, 10)
	return func(ctx context.Context, job *framework.Job[M]) error {
		began <- job.ID
		<-ctx.Done()
		return then(ctx)
	}, began
}

func TestCancellingARunningMessageCancelsItsContext(t *testing.T) {
	r := newRig(t)
	r.fill("plain", 1)
	h, began := untilCancelled[gen.Plain](context.Context.Err)
	work(r, framework.Config{}, h)
	r.Must(r.client.Plain.Cancel(t.Context(), await(r, began)))
	r.untilDrained("plain")
	r.expectRows("plain", "cancelled/0")
}

func TestACancelledHandlerStillHasTheLastWord(t *testing.T) {
	t.Parallel()
	for want, returned := range map[string]error{
		"done/1": nil, "unknown/1": context.Canceled, "dead/1": framework.Fail(nil), "cancelled/1": framework.RetryAfter(time.Hour, nil),
	} {
		t.Run(want, func(t *testing.T) {
			r := newRig(t)
			r.fill("mail", 1)
			h, began := untilCancelled[gen.Mail](func(context.Context) error { return returned })
			work(r, framework.Config{PollOnly: true}, h) // so that a renewal has to find it
			r.Must(r.client.Mail.Cancel(t.Context(), await(r, began)))
			r.untilDrained("mail")
			r.expectRows("mail", want)
		})
	}
}

func TestACancelledMessageKeepsItsKeyUntilItsHandlerReturns(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.serial (account, n) VALUES ('a', 1), ('a', 2)")
	began, interrupted, leave := make(chan int64, 2), make(chan bool, 1), make(chan bool)
	work(r, framework.Config{}, func(ctx context.Context, job *framework.Job[gen.Serial]) error {
		if began <- job.ID; job.ID == 2 {
			return nil
		}
		<-ctx.Done()
		interrupted <- true
		<-leave
		return ctx.Err()
	})
	r.Must(r.client.Serial.Cancel(t.Context(), await(r, began)))
	await(r, interrupted)
	until := scalar[time.Time](r, "SELECT q_leased_until FROM queue.serial WHERE n = 1")
	r.untilSQL("(SELECT q_leased_until FROM queue.serial WHERE n = 1) > $1::timestamptz + interval '1.5 s'", until)
	if len(began) > 0 {
		t.Error("the key's next message began beside the cancelled one")
	}
	close(leave)
	r.untilDrained("serial")
	r.expectRows("serial", "cancelled/0")
}

func TestACancellationOutlastsAWorkerThatMissesIt(t *testing.T) {
	r := newRig(t)
	// One is held by a worker that has died, and one fails before its worker hears.
	r.Exec("INSERT INTO queue.serial (account, n, q_token, q_leased_until, q_stage) VALUES ('a', 1, 7, now(), 2), ('a', 2, NULL, NULL, 1)")
	r.Must(r.client.Serial.Cancel(t.Context(), 1))
	work(r, framework.Config{}, succeed[gen.Serial])
	r.fill("plain", 1)
	work(r, framework.Config{PollOnly: true}, func(ctx context.Context, job *framework.Job[gen.Plain]) error {
		return errors.Join(r.client.Plain.Cancel(ctx, job.ID), errors.New("failed"))
	})
	r.untilDrained("serial")
	r.untilDrained("plain")
	r.expectRows("serial", "cancelled/0")
	r.expectRows("plain", "cancelled/1")
}

func TestCancellingOneOfABatchDoesNotInterruptTheRest(t *testing.T) {
	r := newRig(t)
	r.fill("bulk_mail", 5)
	began, ended := make(chan bool, 1), make(chan bool, 1)
	r.run(buildFor(r, r.Pool, framework.Config{}, batchHandler[gen.BulkMail](func(ctx context.Context, _ []*framework.Job[gen.BulkMail]) error {
		began <- true
		<-ctx.Done()
		ended <- scalar[bool](r, "SELECT bool_and(q_cancel IS TRUE) FROM queue.bulk_mail")
		return framework.Snooze(time.Hour)
	})))
	await(r, began)
	r.Must(r.client.BulkMail.Cancel(t.Context(), 1))
	// The worker has seen the cancellation once it has seen a pause that came after it.
	r.Must(r.client.BulkMail.Pause(t.Context()))
	r.untilLogged("is paused")
	r.expectCount(5)(r.client.BulkMail.CancelAll(t.Context(), gen.BulkMailFilter{}))
	if !await(r, ended) {
		t.Error("the batch was interrupted while it had messages that were wanted")
	}
	r.untilDrained("bulk_mail")
	r.expect("5", "SELECT count(*) FROM queue.bulk_mail WHERE q_state = 'cancelled'")
}

func TestAPausedQueueStartsNothing(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]framework.Config{"listening": {}, "polling": {PollOnly: true, PollInterval: 50 * time.Millisecond}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			h, jobs := forward[gen.Once](10)
			stop := work(r, config, h)
			r.fill("once", 1)
			await(r, jobs)
			r.Must(r.client.Once.Pause(t.Context()))
			r.fill("once", 3)
			r.untilLogged("is paused")
			r.Must(stop())
			work(r, config, h) // one that starts during the pause
			r.untilSQL("EXISTS (SELECT FROM qgen.workers WHERE queues @> '[{\"paused\": true, \"held\": 0}]')")
			r.expectRows("once", "done/1 queued/0 queued/0 queued/0")
			r.Must(r.client.Once.Resume(t.Context()))
			r.untilDrained("once")
			r.expectRows("once", "done/1 done/1 done/1 done/1")
		})
	}
}

func TestAMessageReplacedAndCancelledWhileItRunsIsCancelled(t *testing.T) {
	t.Parallel()
	for _, returned := range []error{nil, context.Canceled} {
		t.Run(fmt.Sprint(returned), func(t *testing.T) {
			r := newRig(t)
			r.Exec("INSERT INTO queue.latest (n, note) VALUES (1, 'old')")
			h, began := untilCancelled[gen.Latest](func(context.Context) error { return returned })
			work(r, framework.Config{}, h)
			id := await(r, began)
			_, err := r.client.Latest.Enqueue(t.Context(), gen.LatestParams{N: 1, Note: "new"}, framework.Delay(time.Hour))
			r.Must(errors.Join(err, r.client.Latest.Cancel(t.Context(), id)))
			r.untilDrained("latest")
			r.expect("new/cancelled/0", "SELECT concat_ws('/', note, q_state, q_attempt, q_errors) FROM queue.latest")
		})
	}
}

func TestACancelledMessageThatWaitsForItsBatchNeverStarts(t *testing.T) {
	t.Parallel()
	for _, deaf := range []bool{false, true} {
		t.Run(fmt.Sprint("poll only ", deaf), func(t *testing.T) {
			r := newRig(t)
			r.fill("bulk_mail", 4)
			r.run(buildFor(r, r.Pool, framework.Config{PollOnly: deaf},
				batchHandler[gen.BulkMail](func(context.Context, []*framework.Job[gen.BulkMail]) error { return nil })))
			r.untilSQL("(SELECT count(q_token) FROM queue.bulk_mail) = 4")
			if r.Must(r.client.BulkMail.Cancel(t.Context(), 1)); deaf {
				r.fill("bulk_mail", 1) // the batch is full, and its claim finds out
			}
			r.untilSQL("(SELECT q_state <> 'queued' FROM queue.bulk_mail WHERE q_id = 1)")
			r.expect("cancelled", "SELECT q_state FROM queue.bulk_mail WHERE q_id = 1")
		})
	}
}

func TestAPausedQueueStillEndsLapsedLeases(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.brisk (n, q_token, q_leased_until, q_attempt) VALUES (1, 7, now(), 1), (2, 7, now() + interval '1 hour', 1)")
	r.Must(r.client.Brisk.Pause(t.Context()))
	r.expectCount(2)(r.client.Brisk.CancelAll(t.Context(), gen.BriskFilter{}))
	work(r, framework.Config{}, succeed[gen.Brisk])
	r.untilSQL("EXISTS (SELECT FROM queue.brisk WHERE q_state = 'cancelled')")
	r.expectRows("brisk", "cancelled/1 queued/1")
}

func TestAPauseStopsCallsThatWaitForAConnection(t *testing.T) {
	r := newRig(t)
	r.fill("ledger", 20)
	// Direct, because a worker with no free slot learns of a pause by notification.
	pool := pgtest.Connect(t, r.direct, func(c *pgxpool.Config) { c.MaxConns = 2 })
	began, leave := make(chan bool, 20), make(chan bool)
	r.run(buildFor(r, pool, framework.Config{}, entering(func(context.Context, pgx.Tx, *ledgerJob) error {
		began <- true
		<-leave
		return nil
	})))
	await(r, began)
	await(r, began)
	r.Must(r.client.Ledger.Pause(t.Context()))
	r.untilLogged("is paused")
	close(leave)
	r.untilSQL("(SELECT count(q_token) FROM queue.ledger) = 0")
	r.expect("2", "SELECT count(*) FROM queue.ledger WHERE q_state = 'done'")
}

func TestWorkersReportThemselvesAndTheirFigures(t *testing.T) {
	r := newRig(t)
	r.fill("brisk", 200)
	h := func(_ context.Context, job *framework.Job[gen.Brisk]) error {
		if job.Message.N <= 2 {
			return errors.New("no")
		}
		return nil
	}
	listening := build(r, pgtest.Connect(t, r.direct), framework.Config{}, h)
	stops := []func() error{r.run(listening), work(r, framework.Config{PollOnly: true}, h)}
	r.untilDrained("brisk")
	r.Until("both to report", func() bool {
		workers, err := admin.Workers(t.Context(), r.Pool)
		r.Must(err)
		heard := map[figures.Hearing]string{}
		for _, w := range workers {
			heard[w.Notifications] = w.Queues[0].Queue
		}
		return heard[figures.Heard] == "brisk" && heard[figures.Off] == "brisk"
	})
	for _, stop := range stops {
		r.Must(stop())
	}
	r.expect("0", "SELECT count(*) FROM qgen.workers")
	r.Exec("UPDATE qgen.figures SET at = at - interval '1 minute'")
	history, err := admin.Recent(t.Context(), r.Pool, "queue", "", time.Minute, 5)
	r.Must(err)
	var sum figures.Counts
	for _, step := range history.Queues["brisk"] {
		sum.Add(step)
	}
	if sum.Done != 198 || sum.Retried != 4 || sum.Failed != 2 || sum.Calls != 204 || sum.Leased != 204 ||
		sum.Receives == 0 || sum.LeaseSeconds <= 0 || sum.WaitSeconds <= 0 || sum.WidestWave < 1 {
		t.Errorf("the figures are %+v", sum)
	}
}
