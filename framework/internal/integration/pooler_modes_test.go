//go:build pgbouncer

package integration

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// The direct run shows that the expected results are the ordinary ones.
func TestPoolerWithTwoServerConnectionsGivesTheSameResults(t *testing.T) {
	t.Parallel()
	everything := func(r *rig) {
		r.Must(gen.Migrate(r.Context(), r.Pool)) // with nothing left to do
		for _, part := range []func(*rig){deliverInEachMode, keepKeysAndRates, completeGroupAndSchedule, operate} {
			part(r)
		}
		if strings.Contains(r.log.String(), "SQLSTATE") {
			r.Error("a statement of the workers failed")
		}
	}
	t.Run("direct", func(t *testing.T) {
		t.Parallel()
		direct := pgtest.URL(t)
		everything(rigAt(t, direct, direct))
	})
	for _, mode := range []string{"cache_describe", "exec", "simple_protocol"} {
		t.Run(mode, func(t *testing.T) {
			r := newNarrowRig(t, mode, true)
			everything(r)
			r.expectCleanSessions()
		})
	}
}

var polling = framework.Config{PollOnly: true, PollInterval: 100 * time.Millisecond}

// drain has two workers work a queue off.
func drain[H any](r *rig, queue string, h H) {
	r.Helper()
	first, second := r.run(buildFor(r, r.Pool, polling, h)), r.run(buildFor(r, r.Pool, polling, h))
	r.untilDrained(queue)
	r.Must(errors.Join(first(), second()))
}

func deliverInEachMode(r *rig) {
	const n = 30
	var plain, mailed tally
	for i := range int64(n) {
		r.Must(pgx.BeginFunc(r.Context(), r.Pool, func(tx pgx.Tx) error {
			_, err := r.client.WithTx(tx).Plain.Enqueue(r.Context(), gen.PlainParams{N: i + 1})
			return err
		}))
	}
	drain(r, "plain", handler[gen.Plain](func(_ context.Context, job *framework.Job[gen.Plain]) error {
		if job.Attempt == 1 && job.Message.N%10 == 0 {
			return framework.RetryAfter(0, nil)
		}
		plain.add(job.Message.N)
		return nil
	}))
	plain.expectEachOnce(r, n)

	r.fill("mail", n+1)
	r.Exec("INSERT INTO blocked VALUES ($1)", n+1)
	drain(r, "mail", handler[gen.Mail](func(_ context.Context, job *framework.Job[gen.Mail]) error {
		mailed.add(job.Message.N)
		return nil
	}))
	mailed.expectEachOnce(r, n)
	r.expectRows("mail", strings.Repeat("done/1 ", n)+"cancelled/0")

	r.fill("ledger", n)
	drain(r, "ledger", entering(func(_ context.Context, _ pgx.Tx, job *ledgerJob) error {
		if job.Message.N == n {
			return framework.Fail(errors.New("no"))
		}
		return nil
	}))
	r.expect("29 29 29", "SELECT count(*) || ' ' || count(DISTINCT n) || ' ' || max(n) FROM entries")

	r.fill("bulk_ledger", n) // in batches, with a rate and a limit over all workers
	drain(r, "bulk_ledger", batchTxHandler[gen.BulkLedger](func(ctx context.Context, tx pgx.Tx, jobs []*framework.Job[gen.BulkLedger]) error {
		_, err := tx.Exec(ctx, "INSERT INTO entries SELECT 0 FROM generate_series(1, $1::int)", len(jobs))
		return err
	}))
	r.expect("30", "SELECT count(*) FROM entries WHERE n = 0")
}

func keepKeysAndRates(r *rig) {
	var serial []gen.SerialParams
	for n := range int64(5) {
		serial = append(serial, gen.SerialParams{Account: "a", N: n}, gen.SerialParams{Account: "b", N: n})
	}
	_, err := r.client.Serial.EnqueueMany(r.Context(), serial)
	r.Must(err)
	handle, jobs := forward[gen.Serial](100)
	drain(r, "serial", handle)
	order := map[string][]int64{}
	for len(jobs) > 0 {
		m := (<-jobs).Message
		order[m.Account] = append(order[m.Account], m.N)
	}
	if want := []int64{0, 1, 2, 3, 4}; !slices.Equal(order["a"], want) || !slices.Equal(order["b"], want) {
		r.Errorf("the keys ran as %v", order)
	}

	receipts, err := r.client.Single.EnqueueMany(r.Context(), []gen.SingleParams{single(1), single(1)})
	if r.Must(err); receipts[0].Duplicate || !receipts[1].Duplicate {
		r.Errorf("the receipts are %v", receipts)
	}

	r.Must(r.client.Quota.SetKeyRate(r.Context(), gen.QuotaKey{Region: "eu"}, 20, time.Second))
	since, starts := time.Now(), make(chan time.Time, 100)
	r.Exec("INSERT INTO queue.quota SELECT 'eu', generate_series(1, 10)")
	drain(r, "quota", handler[gen.Quota](func(context.Context, *framework.Job[gen.Quota]) error {
		starts <- time.Now()
		return nil
	}))
	r.expectPace(starts, since, 10, 20)
}

func completeGroupAndSchedule(r *rig) {
	id, err := r.client.Member.OpenGroup(r.Context())
	r.Must(err)
	_, err = r.client.Member.EnqueueMany(r.Context(), make([]gen.MemberParams, 10), framework.InGroup(id))
	r.Must(errors.Join(err, r.sealInto(r.client, id)))
	r.setYearly("new year", 7)
	r.makeDue("new year")
	var stops []func() error
	for range 2 {
		stops = append(stops, work(r, polling, succeed[gen.Member]), work(r, polling, succeed[gen.Tick]))
	}
	r.untilSQL("NOT EXISTS (SELECT FROM qgen.groups)")
	r.untilFired("new year")
	r.untilDrained("tick")
	for _, stop := range stops {
		r.Must(stop())
	}
	r.expect("0 1", "SELECT (SELECT count(*) FROM queue.member) || ' ' || count(*) FROM queue.report")
	r.expect("7", ticks)
}

func operate(r *rig) {
	ctx, brisk := r.Context(), &r.client.Brisk
	r.Exec("INSERT INTO queue.brisk (n, q_state, q_finished_at) VALUES (1, 'dead', now()), (2, 'dead', now()), (3, 'queued', NULL)")
	dead := gen.BriskFilter{States: states(framework.Dead)}
	found, err := brisk.List(ctx, dead, framework.Page{})
	if r.Must(err); len(found.Entries) != 2 {
		r.Fatalf("found %+v", found)
	}
	r.Must(errors.Join(brisk.Pause(ctx), brisk.Retry(ctx, 1), brisk.Cancel(ctx, 3), brisk.Resume(ctx)))
	r.expectCount(1)(brisk.PurgeAll(ctx, dead))
	drain(r, "brisk", handler[gen.Brisk](succeed[gen.Brisk]))
	if got, err := brisk.Get(ctx, 1); err != nil || got.State != framework.Done || got.Message.N != 1 {
		r.Errorf("the retried message is %+v, %v", got, err)
	}
	stats, err := brisk.Stats(ctx)
	if r.Must(err); stats.Counts[framework.Done] != 1 || stats.Counts[framework.Cancelled] != 1 || stats.Counts[framework.Dead] != 0 {
		r.Errorf("the stats are %+v", stats)
	}
}
