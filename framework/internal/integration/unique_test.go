package integration

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func single(n int64) gen.SingleParams { return gen.SingleParams{N: &n} }

func TestEachInputGetsItsOwnReceipt(t *testing.T) {
	t.Parallel()
	for _, mode := range queryModes {
		t.Run(mode.String(), func(t *testing.T) {
			r := newRig(t)
			client := gen.NewClient(pgtest.Connect(t, r.url, withMode(mode)))
			old, err := client.Single.Enqueue(t.Context(), single(5))
			r.Must(err)
			got, err := client.Single.EnqueueMany(t.Context(), []gen.SingleParams{single(9), single(5), {}, {N: new(int64(9)), Note: new("second")}, {}, single(1)})
			r.Must(err)
			ids := scalar[[]int64](r, "SELECT array_agg(q_id ORDER BY q_due_at, q_id) FROM queue.single WHERE note IS NULL")
			if len(ids) != 5 {
				t.Fatalf("the rows are %v", ids)
			}
			want := []framework.Receipt{{ID: ids[1]}, {ID: old.ID, Duplicate: true}, {ID: ids[2]}, {ID: ids[1], Duplicate: true}, {ID: ids[3]}, {ID: ids[4]}}
			if !slices.Equal(got, want) {
				t.Errorf("the receipts are %v, want %v", got, want)
			}
		})
	}
}

func TestRolledBackTwinLeavesTheOther(t *testing.T) {
	r := newRig(t)
	tx := r.begin("INSERT INTO queue.single VALUES (1, 'A')")
	receipts := make(chan framework.Receipt, 1)
	go func() {
		receipt, _ := r.client.Single.Enqueue(t.Context(), gen.SingleParams{N: new(int64(1)), Note: new("B")})
		receipts <- receipt
	}()
	r.untilSQL("EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid')")
	r.Must(tx.Rollback(t.Context()))
	receipt := await(r, receipts)
	r.expect(fmt.Sprint("B", receipt.ID, "false"), "SELECT string_agg(note || q_id, '') || $1::boolean FROM queue.single", receipt.Duplicate)
}

func TestFewKeysEnqueuedFastWhileWorkersTakeThem(t *testing.T) {
	r := newRig(t)
	for range 2 {
		work(r, framework.Config{}, succeed[gen.Single])
	}
	var inserted atomic.Int64
	var producers sync.WaitGroup
	for seed := range uint64(4) {
		producers.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range 150 {
				many := mapped(random.Perm(4)[:1+random.IntN(4)], func(n int) gen.SingleParams { return single(int64(n)) })
				receipts, err := r.client.Single.EnqueueMany(t.Context(), many)
				if err != nil || len(receipts) != len(many) {
					t.Error(receipts, err)
				}
				for _, receipt := range receipts {
					if !receipt.Duplicate {
						inserted.Add(1)
					}
				}
			}
		})
	}
	producers.Wait()
	r.untilDrained("single")
	r.expect(fmt.Sprint(inserted.Load()), "SELECT count(*) FROM queue.single WHERE q_state = 'done'")
}

func TestSkippedTwinDoesNotBlockARetry(t *testing.T) {
	r := newRig(t)
	r.fill("single", 1)
	work(r, framework.Config{}, func(ctx context.Context, job *framework.Job[gen.Single]) error {
		if job.Attempt > 1 {
			return nil
		}
		if receipt, err := r.client.Single.Enqueue(ctx, single(1)); err != nil || receipt != (framework.Receipt{ID: job.ID, Duplicate: true}) {
			t.Error(receipt, err)
		}
		return errors.New("again")
	})
	r.untilDrained("single")
	r.expectRows("single", "done/2")
}

func TestReplaceRunsAfterTheEnqueueWithItsContent(t *testing.T) {
	t.Parallel()
	for name, outcome := range map[string]error{"success": nil, "failure": framework.Fail(nil), "snooze": framework.Snooze(time.Hour)} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Exec("INSERT INTO queue.latest VALUES (1, 'old')")
			runs := make(chan string, 5)
			work(r, framework.Config{}, func(ctx context.Context, job *framework.Job[gen.Latest]) error {
				if runs <- fmt.Sprint(job.Message.Note, job.Attempt); job.Message.Note != "old" {
					return nil
				}
				receipts, err := r.client.Latest.EnqueueMany(ctx, []gen.LatestParams{{N: 1, Note: "between"}, {N: 1, Note: "new"}})
				if twin := (framework.Receipt{ID: job.ID, Duplicate: true}); err != nil || !slices.Equal(receipts, []framework.Receipt{twin, twin}) {
					t.Error(receipts, err)
				}
				return outcome
			})
			r.untilSQL("NOT EXISTS (SELECT FROM queue.latest)")
			if got := fmt.Sprint(await(r, runs), await(r, runs), len(runs)); got != "old1new10" {
				t.Errorf("the runs are %s", got)
			}
		})
	}
}

func TestReplaceOutlivesADeadWorker(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.latest (n, note, q_attempt, q_token, q_leased_until) VALUES (1, 'old', 2, 7, now())")
	_, err := r.client.Latest.Enqueue(t.Context(), gen.LatestParams{N: 1, Note: "new"})
	r.Must(err)
	handle, jobs := forward[gen.Latest](2)
	work(r, framework.Config{}, handle)
	if note := await(r, jobs).Message.Note; note != "new" {
		t.Errorf("it ran with %q", note)
	}
}

func TestReplaceWithADelayIsADebounce(t *testing.T) {
	r := newRig(t)
	for i, delay := range []time.Duration{time.Minute, time.Hour} {
		receipt, err := r.client.Latest.Enqueue(t.Context(), gen.LatestParams{N: 1, Note: delay.String()}, framework.Delay(delay))
		if err != nil || receipt.Duplicate != (i == 1) {
			t.Fatal(receipt, err)
		}
	}
	r.expect("1h0m0s true", "SELECT string_agg(note || ' ' || (q_due_at > now() + interval '59 minutes'), '') FROM queue.latest")
}

func TestReplaceNeverLosesTheLastContent(t *testing.T) {
	r := newRig(t)
	var seen [4]atomic.Value
	for range 2 {
		work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Latest]) error {
			seen[job.Message.N].Store(job.Message.Note)
			return nil
		})
	}
	var producers sync.WaitGroup
	for key := range seen {
		producers.Go(func() {
			for i := range 300 {
				if _, err := r.client.Latest.Enqueue(t.Context(), gen.LatestParams{N: int64(key), Note: fmt.Sprint(i)}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	producers.Wait()
	r.untilDrained("latest")
	for key := range seen {
		if last := seen[key].Load(); last != "299" {
			t.Errorf("key %d last ran with %v", key, last)
		}
	}
}

func TestContentReplacedBeforeTheClaimDoesNotRun(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.latest VALUES (1, '')") // which its condition would cancel
	replace := &beforeClaim{do: sync.OnceFunc(func() {
		if _, err := r.client.Latest.Enqueue(t.Context(), gen.LatestParams{N: 1, Note: "new"}); err != nil {
			t.Error(err)
		}
	})}
	handle, jobs := forward[gen.Latest](2)
	r.run(build(r, pgtest.Connect(t, r.url, replace.install), framework.Config{}, handle))
	if note := await(r, jobs).Message.Note; note != "new" {
		t.Errorf("it ran with %q", note)
	}
}

func TestTwinCommittedMeanwhileIsADuplicateAtAnyIsolationLevel(t *testing.T) {
	r := newRig(t)
	client := gen.NewClient(pgtest.Connect(t, r.url, withSetting("default_transaction_isolation", "repeatable read")))
	tx := r.begin("INSERT INTO queue.single VALUES (1)")
	var enqueues sync.WaitGroup
	enqueues.Go(func() {
		if receipt, err := client.Single.Enqueue(t.Context(), single(1)); err != nil || !receipt.Duplicate {
			t.Error(receipt, err)
		}
	})
	enqueues.Go(func() {
		if receipts, err := client.Single.EnqueueMany(t.Context(), []gen.SingleParams{single(1)}); err != nil || !receipts[0].Duplicate {
			t.Error(receipts, err)
		}
	})
	r.untilSQL("SELECT count(*) = 2 FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'")
	r.Must(tx.Commit(t.Context()))
	enqueues.Wait()
}

func TestFinishedTwinHoldsItsKeyOnlyIfRetained(t *testing.T) {
	r := newRig(t)
	r.Exec(`INSERT INTO queue.single (n, q_state) VALUES (1, 'done'), (2, 'dead'), (3, 'unknown');
		INSERT INTO queue.lenient (n, q_state) VALUES (1, 'done'), (2, 'dead'), (3, 'unknown')`)
	live, err := r.client.Single.EnqueueMany(t.Context(), []gen.SingleParams{single(1), single(2), single(3)})
	r.Must(err)
	retained, err := r.client.Lenient.EnqueueMany(t.Context(), []gen.LenientParams{{N: 1}, {N: 2}, {N: 3}})
	r.Must(err)
	got := mapped(append(live, retained...), func(receipt framework.Receipt) bool { return receipt.Duplicate })
	if want := []bool{false, false, true, true, true, true}; !slices.Equal(got, want) {
		t.Errorf("the duplicates are %v, want %v", got, want)
	}
}

func TestTimesThatRoundAlikeAreTwins(t *testing.T) {
	r := newRig(t)
	at := func(ms int64) gen.SlotParams { return gen.SlotParams{At: time.UnixMilli(ms)} }
	receipts, err := r.client.Slot.EnqueueMany(t.Context(), []gen.SlotParams{at(100), at(200)})
	r.Must(err)
	later, err := r.client.Slot.Enqueue(t.Context(), at(300))
	if r.Must(err); later.ID == 0 || !later.Duplicate || receipts[0].ID != later.ID || receipts[1].ID != later.ID {
		t.Errorf("got %+v and then %+v", receipts, later)
	}

	q, err := admin.Open(t.Context(), txn.Pgx{Beginner: r.Pool}, "queue", "slot")
	r.Must(err)
	_, err = q.Insert(t.Context(), r.Pool, admin.Insertion{
		Own: []admin.Column{{Name: "q_due_at", Base: "timestamptz"}}, Replace: true,
		Rows: [][]*string{{new("1970-01-01 00:00:00.1Z"), nil}, {new("1970-01-01 00:00:00.2Z"), nil}},
	})
	r.Must(err)
	r.expectRows("slot", "queued/0")
}
