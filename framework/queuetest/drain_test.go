package queuetest_test

import (
	"errors"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/queuetest"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

var errBroken = errors.New("broken")

func many[P any](count int, params func(n int64) P) []P {
	all := make([]P, count)
	for i := range all {
		all[i] = params(int64(i + 1))
	}
	return all
}

func TestDrainFollowsWhatHandlersEnqueue(t *testing.T) {
	r := newRig(t)
	worker := r.worker(func(c call) (err error) {
		switch {
		case c.n == 0:
		case c.queue == "plain":
			_, err = r.WithoutNotify().Ledger.Enqueue(c.ctx, gen.LedgerParams{N: c.n - 1})
		default:
			_, err = r.Plain.Enqueue(c.ctx, gen.PlainParams{N: c.n - 1})
		}
		return err
	}, "plain", "ledger")
	r.drain(worker, queuetest.Tally{})
	r.must(r.Plain.Enqueue(r.ctx, gen.PlainParams{N: 29}))
	r.drain(worker, queuetest.Tally{Done: 30})
	queuetest.WantEnqueued(t, &r.Plain)
	queuetest.WantEnqueued(t, &r.Ledger)
}

func TestDrainTakesBacklogsOfEveryKind(t *testing.T) {
	r := newRig(t)
	r.must(r.Plain.EnqueueMany(r.ctx, many(3000, func(n int64) gen.PlainParams { return gen.PlainParams{N: n} })))
	r.must(r.Capped.EnqueueMany(r.ctx, many(50, func(n int64) gen.CappedParams { return gen.CappedParams{N: n} })))
	r.must(r.Shared.EnqueueMany(r.ctx, many(50, func(n int64) gen.SharedParams { return gen.SharedParams{Account: n % 2, N: n} })))
	r.must(r.Ranked.EnqueueMany(r.ctx, many(50, func(n int64) gen.RankedParams { return gen.RankedParams{N: n} }), framework.Priority(3)))
	r.drain(r.worker(succeed, "plain", "capped", "shared", "ranked"), queuetest.Tally{Done: 3150})
}

func TestDrainFollowsOnFinishAndGroups(t *testing.T) {
	r := newRig(t)
	group, err := r.Ask.OpenGroup(r.ctx)
	r.must(nil, err)
	r.must(r.Ask.EnqueueMany(r.ctx, []gen.AskParams{{N: 2}, {N: 3}}, framework.InGroup(group)))
	r.must(r.Ask.Enqueue(r.ctx, gen.AskParams{N: 4}, framework.InGroup(group), framework.Delay(time.Minute)))
	r.must(nil, r.Ask.SealGroup(r.ctx, group, r.Plain.Completion(gen.PlainParams{N: 7})))
	worker := r.worker(succeed, "ask", "report", "member")
	r.drain(worker, queuetest.Tally{Done: 4})
	queuetest.WantEnqueued(t, &r.Plain)

	empty, err := r.Member.OpenGroup(r.ctx)
	r.must(nil, err)
	r.must(nil, r.Member.SealGroup(r.ctx, empty, r.Report.Completion(gen.ReportParams{})))
	r.advance(time.Minute)
	r.drain(worker, queuetest.Tally{Done: 3})
	queuetest.WantEnqueued(t, &r.Plain, gen.Plain{N: 7})
}

func TestDrainLeavesKeysThatCannotGoOn(t *testing.T) {
	r := newRig(t)
	receipts, err := r.Serial.EnqueueMany(r.ctx, many(4, func(n int64) gen.SerialParams { return gen.SerialParams{Account: "dead", N: n} }))
	r.must(nil, err)
	r.must(r.Serial.Enqueue(r.ctx, gen.SerialParams{Account: "late", N: 5}, framework.Delay(time.Hour)))
	r.must(r.Serial.Enqueue(r.ctx, gen.SerialParams{Account: "late", N: 6}))
	r.must(r.Lenient.EnqueueMany(r.ctx, []gen.LenientParams{{N: 2}, {N: 3}}))
	var order []int64
	worker := r.worker(func(c call) error {
		if c.queue == "serial" {
			order = append(order, c.n)
		}
		if c.n == 2 {
			return framework.Fail(errBroken)
		}
		return nil
	}, "serial", "lenient")
	r.drain(worker, queuetest.Tally{Done: 2, Failed: 2})
	if blocked := queuetest.Entries(t, &r.Serial, framework.Blocked); len(blocked) != 3 {
		t.Errorf("blocked: %+v", blocked)
	}

	r.must(r.pool.Exec(r.ctx, "DELETE FROM queue.serial WHERE q_id = $1", receipts[1].ID))
	r.drain(worker, queuetest.Tally{Done: 2})
	r.advance(time.Hour)
	r.drain(worker, queuetest.Tally{Done: 2})
	if want := []int64{1, 2, 3, 4, 5, 6}; !slices.Equal(order, want) {
		t.Errorf("handled %v, want %v", order, want)
	}
}

func TestDrainLeavesPausedAndUnservedQueues(t *testing.T) {
	r := newRig(t)
	r.must(r.Plain.Enqueue(r.ctx, gen.PlainParams{N: 1}))
	r.must(r.Brisk.Enqueue(r.ctx, gen.BriskParams{N: 2}))
	r.must(nil, r.Plain.Pause(r.ctx))
	r.advance(30 * 24 * time.Hour) // the schedule of tick is due as well
	worker := r.worker(succeed, "plain")
	r.drain(worker, queuetest.Tally{})
	r.must(nil, r.Plain.Resume(r.ctx))
	r.drain(worker, queuetest.Tally{Done: 1})
	queuetest.WantEnqueued(t, &r.Brisk, gen.Brisk{N: 2})
	queuetest.WantEnqueued(t, &r.Tick)
}

func TestDrainWaitsForNoRateAndNoBatch(t *testing.T) {
	r := newRig(t)
	r.must(nil, r.Paced.SetRate(r.ctx, 1, time.Hour))
	r.must(nil, r.Quota.SetKeyRate(r.ctx, gen.QuotaKey{Region: "eu"}, 1, time.Hour))
	r.must(r.Paced.EnqueueMany(r.ctx, []gen.PacedParams{{N: -1}, {N: 1}, {N: 2}}))
	r.must(r.Quota.EnqueueMany(r.ctx, []gen.QuotaParams{{Region: "eu", N: -1}, {Region: "eu", N: 1}, {Region: "eu", N: 2}}))
	r.must(r.BulkMail.EnqueueMany(r.ctx, many(7, func(n int64) gen.BulkMailParams { return gen.BulkMailParams{N: n} })))
	var batches atomic.Int64
	r.drain(r.worker(func(c call) error {
		if c.queue == "bulk_mail" {
			batches.Add(1)
		}
		if c.n < 0 {
			return framework.Throttled(time.Hour, errBroken)
		}
		return nil
	}, "paced", "quota", "bulk_mail"), queuetest.Tally{Done: 11})
	if batches.Load() != 2 {
		t.Errorf("7 messages came in %d batches of up to 5", batches.Load())
	}
	queuetest.WantEnqueued(t, &r.Paced, gen.Paced{N: -1})
	queuetest.WantEnqueued(t, &r.Quota, gen.Quota{Region: "eu", N: -1})
}

func TestDrainReportsWhatIsLeft(t *testing.T) {
	r := newRig(t)
	r.must(r.Plain.Enqueue(r.ctx, gen.PlainParams{N: 41}))
	r.must(r.Brisk.Enqueue(r.ctx, gen.BriskParams{N: 42}))
	tx, err := r.pool.Begin(r.ctx)
	r.must(nil, err)
	r.must(tx.Exec(r.ctx, "SELECT FROM queue.plain FOR UPDATE"))
	r.must(r.pool.Exec(r.ctx, "UPDATE queue.brisk SET q_token = 1, q_attempt = 1, q_leased_until = now() + interval '1h'"))
	worker := r.worker(succeed, "plain", "brisk")
	wantFailure(t, func(t testing.TB) { queuetest.Drain(t, worker, queuetest.Within(time.Millisecond)) },
		"not drained after 1ms", "queuetest.Within", "queue plain: messages are ready", `id 1, attempt 0: {"n":41`,
		"queue brisk: messages are running", `id 1, attempt 1: {"n":42}`)

	r.must(nil, tx.Rollback(r.ctx))
	r.advance(2 * time.Hour) // the lease lapses
	r.drain(worker, queuetest.Tally{Done: 2})
}

func TestDrainSaysWhyAWorkerCannotRun(t *testing.T) {
	r := newRig(t)
	wantFailure(t, func(t testing.TB) { queuetest.Drain(t, nil) }, "NewWorker")

	r.must(r.pool.Exec(r.ctx, "ALTER TABLE queue.plain DROP COLUMN note"))
	worker := r.worker(succeed, "plain")
	wantFailure(t, func(t testing.TB) { queuetest.Drain(t, worker) }, "the worker stopped", "not as declared")

	r.pool = queuetest.Database(t)
	worker = r.worker(succeed, "plain")
	wantFailure(t, func(t testing.TB) { queuetest.Drain(t, worker) }, "no queue queue.plain", "Migrate")
}

func TestDrainGivesUpOnEndlessWork(t *testing.T) {
	r := newRig(t)
	r.must(r.Plain.Enqueue(r.ctx, gen.PlainParams{}))
	worker := r.worker(func(c call) error {
		_, err := r.Plain.Enqueue(c.ctx, gen.PlainParams{N: c.n + 1})
		return err
	}, "plain")
	wantFailure(t, func(t testing.TB) { queuetest.Drain(t, worker, queuetest.Within(500*time.Millisecond)) }, "not drained", "queue plain: ")
}
