package integration

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// expectIs checks an error's words, and that it is a refusal that wraps just the given ones of the others.
func (r *rig) expectIs(err error, words string, wraps ...error) {
	r.Helper()
	r.expectError(err, words)
	for _, sentinel := range []error{framework.ErrRefused, framework.ErrStarted, framework.ErrEnded, framework.ErrNoMessage} {
		if want := slices.Contains(append(wraps, framework.ErrRefused), sentinel); errors.Is(err, sentinel) != want {
			r.Errorf("%v: whether it wraps %q should be %t", err, sentinel, want)
		}
	}
}

func TestChangesInEachKindOfTransaction(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	exercise := func(client *gen.Client, commit func() error) {
		r.Exec(`DELETE FROM queue.single; INSERT INTO queue.single (q_id, n, q_state, q_token, q_attempt) VALUES
			(1, 1, 'queued', NULL, 2), (2, 2, 'queued', NULL, 0), (3, 3, 'queued', 7, 1), (4, 4, 'unknown', NULL, 1)`)
		q := client.Single
		for id, want := range map[int64][]error{3: {framework.ErrStarted}, 4: {framework.ErrEnded}, 5: {framework.ErrEnded, framework.ErrNoMessage}} {
			words := map[int64]string{3: "has started", 4: "is unknown", 5: "it has ended"}[id]
			r.expectIs(q.Reschedule(ctx, id, framework.Delay(0)), words, want...)
			r.expectIs(q.Update(ctx, id, gen.SingleParams{}), words, want...)
			r.expectIs(q.CancelByKey(ctx, id), words, want...)
		}
		r.expectIs(q.Update(ctx, 1, gen.SingleParams{N: new(int64(2))}), "another message has that (n)")
		r.Exec("SELECT FROM queue.single FOR UPDATE NOWAIT") // no refusal has kept a lock

		r.Must(q.Update(ctx, 1, gen.SingleParams{N: new(int64(9)), Note: new("é'\\")}))
		r.Must(q.Reschedule(ctx, 1, framework.At(time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC))))
		r.Must(q.CancelByKey(ctx, 2))
		if e, err := q.Lookup(ctx, 9); err != nil || e.ID != 1 || *e.Message.Note != "é'\\" || e.DueAt.UTC().Year() != 2100 || e.State != framework.Delayed {
			t.Errorf("Lookup gave %+v, %v", e, err)
		}
		if _, err := q.Lookup(ctx, 2); !errors.Is(err, framework.ErrNoMessage) {
			t.Errorf("a key that was freed gave %v", err)
		}
		if commit != nil {
			r.expect("0", "SELECT count(*) FROM queue.single WHERE n = 9 OR q_state = 'cancelled'")
			r.Must(commit())
		}
		r.expectRows("single", "queued/2 cancelled/0 queued/1 unknown/1")
		r.expect("9", "SELECT n FROM queue.single WHERE q_due_at > now()")
	}
	exercise(r.client, nil)
	tx := r.begin("SELECT")
	exercise(r.client.WithTx(tx), func() error { return tx.Commit(ctx) })
	for _, driver := range []string{"pgx", "postgres"} {
		db, err := r.openSQL(driver)
		r.Must(err)
		defer db.Close()
		exercise(r.client.WithSQL(db), nil)
		tx, err := db.BeginTx(ctx, nil)
		r.Must(err)
		exercise(r.client.WithSQL(tx), tx.Commit)
	}
}

func TestRescheduleKeepsToTheQueuesOptions(t *testing.T) {
	r := newRig(t)
	ctx, c := t.Context(), r.client
	r.Exec(`INSERT INTO queue.ranked (n, q_due_at) VALUES (1, '2100-01-01'), (2, '2002-01-01'), (3, '2100-01-01');
		INSERT INTO queue.digest (n, q_enqueued_at) VALUES (1, now() - interval '23h');
		INSERT INTO queue.quota (region, n, q_deferred) VALUES ('eu', 1, true)`)
	r.expectIs(c.Ranked.Reschedule(ctx, 1), "nothing to change")
	r.expectIs(c.Ranked.Reschedule(ctx, 1, framework.Priority(4)), "no priority 4")
	r.expectIs(c.Ranked.Reschedule(ctx, 1, framework.Delay(0), framework.InGroup(1)), "only Delay, At and Priority")
	began := scalar[time.Time](r, "SELECT now()")
	r.Must(c.Ranked.Reschedule(ctx, 1, framework.Priority(2)))
	r.Must(c.Ranked.Reschedule(ctx, 2, framework.Priority(3)))
	r.Must(c.Ranked.Reschedule(ctx, 3, framework.Delay(-time.Hour), framework.At(began.Add(-time.Hour))))
	r.expect("2 later, 3 now, 1 now", `SELECT string_agg(q_priority || CASE WHEN q_due_at > now() THEN ' later' WHEN q_due_at >= $1 THEN ' now' END, ', ' ORDER BY n) FROM queue.ranked`, began)

	r.expectIs(c.Digest.Reschedule(ctx, 1, framework.Delay(2*time.Hour)), "would never run")
	r.expect("true", "SELECT q_due_at <= now() FROM queue.digest")
	r.Must(c.Digest.Reschedule(ctx, 1, framework.Delay(time.Minute)))

	r.Must(c.Quota.Reschedule(ctx, 1, framework.Delay(time.Hour)))
	r.Must(c.Quota.SetKeyRate(ctx, gen.QuotaKey{Region: "eu"}, 5, time.Second))
	r.expect("true", "SELECT q_due_at > now() FROM queue.quota")
}

func TestUpdateChecksValuesAsEnqueueDoes(t *testing.T) {
	r := newRig(t)
	ctx, c := t.Context(), r.client
	r.Exec(`INSERT INTO queue.digest (n, note) VALUES (1, 'old'); INSERT INTO queue.typed (seq) VALUES (1); INSERT INTO queue.fleeting DEFAULT VALUES;
		INSERT INTO queue.serial (account, n) VALUES ('a', 1)`)
	r.expectIs(c.Digest.Update(ctx, 1, gen.DigestParams{N: 1, Note: new("")}), "check constraint")
	r.expectError(c.Digest.Update(ctx, 1, gen.DigestParams{N: 1, Note: new("\x00")}), `column "note"`)
	r.expectError(c.Digest.Update(ctx, 1, gen.DigestParams{N: 1, Note: new(strings.Repeat("x", 17<<20))}), "limit")
	r.Must(c.Digest.Update(ctx, 1, gen.DigestParams{N: 1}))
	r.expect("none", "SELECT note FROM queue.digest")
	r.expectError(c.Typed.Update(ctx, 1, gen.TypedParams{Short: new("too long")}), "the column holds 5")
	r.Must(c.Typed.Update(ctx, 1, gen.TypedParams{Seq: 2, Shorts: []string{"a,", "NULL"}, Tone: new(gen.ToneFestive), Amounts: []int64{3}}))
	r.expect(`(2,"{""a,"",""NULL""}",festive,{3})`, "SELECT ROW(seq, shorts, tone, amounts) FROM queue.typed")
	r.Must(c.Fleeting.Update(ctx, 1, gen.FleetingParams{}))
	r.expectIs(c.Serial.Update(ctx, 1, gen.SerialParams{Account: "b", N: 2}), `"account" decides the key`)
	r.expect("a1", "SELECT account || n FROM queue.serial")
}

func TestAChangeGivesUpOnARowThatStaysLocked(t *testing.T) {
	r := newRig(t)
	r.fill("plain", 1)
	r.begin("SELECT FROM queue.plain FOR UPDATE")
	r.expectIs(r.client.Plain.Update(t.Context(), 1, gen.PlainParams{N: 2}), "kept message 1 locked")
}

func TestRescheduleWakesAWorker(t *testing.T) {
	r := newShardedRig(t)
	h, jobs := forward[gen.Wide](1)
	r.run(buildFor(r, r.Pool, framework.Config{PollInterval: time.Hour}, gen.WideHandlerFunc(h)))
	receipts, err := r.client.Wide.EnqueueMany(t.Context(), wideParams(5), framework.Delay(time.Hour))
	r.Must(err)
	for _, receipt := range receipts {
		// A new client, as one spaces out its notifications.
		r.Must(gen.NewClient(r.Pool).Wide.Reschedule(t.Context(), receipt.ID, framework.Delay(300*time.Millisecond)))
		if job := await(r, jobs); job.ID != receipt.ID {
			t.Fatalf("message %d ran in place of %d", job.ID, receipt.ID)
		}
	}
}

func TestAMessageThatWasPassedOverWhileLockedRunsAfterwards(t *testing.T) {
	for _, commit := range []bool{true, false} {
		t.Run(fmt.Sprint("commit=", commit), func(t *testing.T) {
			r := newRig(t)
			ctx := t.Context()
			r.Exec("INSERT INTO queue.serial (account, n, q_due_at) SELECT account, n, now() - interval '1h' FROM (VALUES ('a', 1), ('a', 2), ('b', 3)) AS v (account, n)")
			tx := r.begin("SELECT")
			r.Must(r.client.WithTx(tx).Serial.Update(ctx, 1, gen.SerialParams{Account: "a", N: 10}))
			h, jobs := forward[gen.Serial](3)
			work(r, framework.Config{}, h)
			got, want := []int64{await(r, jobs).Message.N}, []int64{3, 10, 2}
			r.Must(r.client.Serial.Update(ctx, 2, gen.SerialParams{Account: "a", N: 2})) // which is blocked
			if commit {
				r.Must(tx.Commit(ctx))
			} else {
				r.Must(tx.Rollback(ctx))
				want[1] = 1
			}
			if got = append(got, await(r, jobs).Message.N, await(r, jobs).Message.N); !slices.Equal(got, want) {
				t.Errorf("they ran as %v, want %v", got, want)
			}
		})
	}
}

// Each round enqueues a message, and changes it at about the time that it is due, while two workers lease.
func TestAChangeAndALeaseHaveOneWinner(t *testing.T) {
	r := newRig(t)
	ctx, q := t.Context(), r.client.Single
	var ran, won sync.Map
	for range 2 {
		work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Single]) error {
			if _, twice := ran.LoadOrStore(*job.Message.N, *job.Message.Note); twice {
				t.Errorf("message %d ran twice", *job.Message.N)
			}
			return nil
		})
	}
	const producers, atLeast = 4, 5
	var wins, losses [3]int
	var n int64
	var mu sync.Mutex
	round := func() (more bool) {
		mu.Lock()
		n++
		key := n
		mu.Unlock()
		receipt, err := q.Enqueue(ctx, gen.SingleParams{N: &key, Note: new("old")}, framework.Delay(time.Duration(key%5)*8*time.Millisecond))
		if err != nil {
			t.Error(err)
			return false
		}
		time.Sleep(time.Duration(key%16) * 2 * time.Millisecond) // spreads the changes around the lease
		switch key % 3 {
		case 0:
			err = q.Update(ctx, receipt.ID, gen.SingleParams{N: &key, Note: new("new")})
		case 1:
			err = q.Reschedule(ctx, receipt.ID, framework.Delay(time.Hour))
		case 2:
			err = q.CancelByKey(ctx, key)
		}
		mu.Lock()
		defer mu.Unlock()
		switch won.Store(key, err == nil); {
		case err == nil:
			wins[key%3]++
		case errors.Is(err, framework.ErrStarted) || errors.Is(err, framework.ErrEnded):
			losses[key%3]++
		default:
			t.Error(err)
		}
		return !t.Failed() && n < 5000 && (n < 300 || min(slices.Min(wins[:]), slices.Min(losses[:])) < atLeast)
	}
	var group sync.WaitGroup
	for range producers {
		group.Go(func() {
			for more := true; more; {
				more = round()
			}
		})
	}
	group.Wait()
	r.untilSQL("NOT EXISTS (SELECT FROM queue.single WHERE q_state = 'queued' AND (q_due_at <= now() OR q_token IS NOT NULL))")
	t.Logf("of %d, changes won %v and leases %v", n, wins, losses)
	if min(slices.Min(wins[:]), slices.Min(losses[:])) < atLeast {
		t.Error("one side seldom won, so there was no race")
	}
	for key := int64(1); key <= n; key++ {
		var want any = "old"
		if changed, _ := won.Load(key); changed == true {
			want = []any{"new", nil, nil}[key%3]
		}
		if got, _ := ran.Load(key); got != want {
			t.Errorf("message %d ran as %v, want %v", key, got, want)
		}
	}
}
