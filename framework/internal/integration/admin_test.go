package integration

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func states(s ...framework.State) []framework.State { return s }

func (r *rig) expectCount(want int64) func(framework.Changes, error) {
	return func(got framework.Changes, err error) {
		r.Helper()
		if r.Must(err); got.Changed != want {
			r.Errorf("%d messages changed, want %d", got.Changed, want)
		}
	}
}

func TestADeadMessageIsFoundAndRetried(t *testing.T) {
	r := newRig(t)
	ctx, brisk := t.Context(), &r.client.Brisk
	r.fill("brisk", 3)
	work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Brisk]) error {
		if job.Message.N == 2 && !scalar[bool](r, "SELECT count(*) > 0 FROM entries") {
			return fmt.Errorf("Refused on try %d", job.Attempt)
		}
		return nil
	})
	r.untilDrained("brisk")
	found, err := brisk.List(ctx, gen.BriskFilter{States: states(framework.Dead), Error: "refused"}, framework.Page{})
	r.Must(err)
	if len(found.Entries) != 1 || found.Next != "" {
		t.Fatalf("found %+v", found)
	}
	dead := found.Entries[0]
	if dead.Message.N != 2 || dead.Attempt != 3 || len(dead.Errors) != 3 || dead.Errors[2].Error != "Refused on try 3" || dead.FinishedAt.Before(dead.EnqueuedAt) {
		t.Errorf("the dead message is %+v", dead)
	}
	r.Exec("INSERT INTO entries VALUES (1)")
	r.Must(brisk.Retry(ctx, dead.ID))
	r.untilDrained("brisk")
	if got, err := brisk.Get(ctx, dead.ID); err != nil || got.State != framework.Done || got.Attempt != 1 || len(got.Errors) != 3 {
		t.Errorf("after the retry it is %+v, %v", got, err)
	}
	r.expectError(brisk.Cancel(ctx, dead.ID), "is done", "cancel is for")
	if err := brisk.Cancel(ctx, dead.ID); !errors.Is(err, framework.ErrRefused) {
		t.Errorf("a refusal gave %v", err)
	}
	r.Must(brisk.Purge(ctx, dead.ID))
	if _, err := brisk.Get(ctx, dead.ID); !errors.Is(err, framework.ErrNoMessage) || !errors.Is(brisk.Retry(ctx, dead.ID), framework.ErrNoMessage) {
		t.Errorf("a missing message gave %v", err)
	}
}

func TestListsPassEachMessageOnce(t *testing.T) {
	r := newRig(t)
	// More than a search looks at in one statement, with ties in every index.
	const n = 45_000
	r.Exec(`INSERT INTO queue.shared (region, account, n, q_state, q_due_at, q_finished_at, q_stage, q_token)
		SELECT 'eu', i % 3, i, (CASE i % 9 WHEN 0 THEN 'dead' WHEN 1 THEN 'cancelled' WHEN 2 THEN 'done' ELSE 'queued' END)::queue.q_state,
			now() + CASE WHEN i % 9 = 3 THEN interval '1 hour' ELSE '0' END, CASE WHEN i % 9 < 3 THEN now() END,
			CASE WHEN i % 9 < 3 THEN 3 WHEN i % 9 = 4 THEN 1 ELSE 0 END, CASE WHEN i = 5 THEN 1 END
		FROM generate_series(1, $1::bigint) AS i`, n)
	all := func(filter gen.SharedFilter, limit int) (ns []int64) {
		for page := (framework.Page{Limit: limit}); ; {
			found, err := r.client.Shared.List(t.Context(), filter, page)
			r.Must(err)
			for _, e := range found.Entries {
				ns = append(ns, e.Message.N)
			}
			if page.Cursor = found.Next; found.Next == "" {
				slices.Sort(ns)
				return ns
			} else if len(found.Entries) != limit {
				t.Fatalf("a page before the last has %d messages", len(found.Entries))
			}
		}
	}
	for _, c := range []struct {
		filter gen.SharedFilter
		limit  int
		where  string
	}{
		{gen.SharedFilter{States: states(framework.Done, framework.Dead, framework.Blocked)}, 1700, "n % 9 IN (0, 2, 4)"},
		{gen.SharedFilter{States: states(framework.Delayed, framework.Running)}, 2500, "n % 9 = 3 OR n = 5"},
		{gen.SharedFilter{States: states(framework.Ready), Where: gen.SharedWhere{Account: new(int64(1))}}, 3000, "n % 9 = 7"},
		{gen.SharedFilter{Where: gen.SharedWhere{N: new(int64(n))}}, 1, "n = 45000"},
		{gen.SharedFilter{Where: gen.SharedWhere{Region: new("'; --")}}, 1, "false"},
		{gen.SharedFilter{EnqueuedAfter: time.Now().Add(time.Hour)}, 1, "false"},
	} {
		want := scalar[[]int64](r, "SELECT array_agg(n ORDER BY n) FROM queue.shared WHERE "+c.where)
		if got := all(c.filter, c.limit); !slices.Equal(got, want) {
			t.Errorf("where %s: listed %d messages, want %d", c.where, len(got), len(want))
		}
	}
	stats, err := r.client.Shared.Stats(t.Context())
	r.Must(err)
	want := map[framework.State]int64{
		framework.Dead: 5000, framework.Cancelled: 5000, framework.Done: 5000, framework.Delayed: 5000,
		framework.Blocked: 5000, framework.Running: 1, framework.Ready: 19_999, framework.Unknown: 0,
	}
	if !maps.Equal(stats.Counts, want) || len(stats.Estimated) > 0 || stats.Wait <= 0 {
		t.Errorf("the stats are %+v", stats)
	}
	_, err = r.client.Shared.List(t.Context(), gen.SharedFilter{}, framework.Page{Cursor: "junk"})
	r.expectError(err, "cursor")
	_, err = r.client.Shared.List(t.Context(), gen.SharedFilter{States: states("failed")}, framework.Page{})
	r.expectError(err, `"failed" is not a state`)
}

func TestBulkActionsTakeOnlyTheStatesThatTheyShould(t *testing.T) {
	r := newRig(t)
	ctx, mail := t.Context(), &r.client.Mail
	r.Exec(`INSERT INTO queue.mail (n, q_state, q_token, q_attempt) VALUES
		(1, 'dead', NULL, 3), (2, 'unknown', 7, 1), (3, 'cancelled', NULL, 0), (4, 'done', NULL, 1), (5, 'queued', 7, 1)`)
	r.expectCount(1)(mail.RetryAll(ctx, gen.MailFilter{}))
	r.expectRows("mail", "queued/0 unknown/1 cancelled/0 done/1 queued/1")
	_, err := mail.PurgeAll(ctx, gen.MailFilter{})
	r.expectError(err, "name one or more")
	r.expectCount(2)(mail.CancelAll(ctx, gen.MailFilter{}))
	r.expectRows("mail", "cancelled/0 unknown/1 cancelled/0 done/1 queued/1")
	r.expectCount(1)(mail.RetryAll(ctx, gen.MailFilter{States: states(framework.Unknown)}))
	r.expect("NULL", "SELECT q_token FROM queue.mail WHERE n = 2")
	changes, err := mail.PurgeAll(ctx, gen.MailFilter{States: states(framework.Cancelled, framework.Done, framework.Running)})
	if r.Must(err); changes != (framework.Changes{Changed: 3, Left: 1}) {
		t.Errorf("got %+v", changes)
	}
	r.expectRows("mail", "queued/0 queued/1")
}

func TestBulkActionsPassOverALockedRowAndSaySo(t *testing.T) {
	r := newRig(t)
	r.fill("plain", 5000)
	tx := r.begin("SELECT FROM queue.plain WHERE n = 2500 FOR UPDATE")
	failure := make(chan error, 1)
	go func() {
		_, err := r.client.Plain.CancelAll(t.Context(), gen.PlainFilter{})
		failure <- err
	}()
	r.untilSQL("EXISTS (SELECT FROM queue.plain WHERE q_state = 'cancelled')")
	r.fill("plain", 1) // enqueued meanwhile, and so left alone
	r.expectError(await(r, failure), "kept 1 of the messages locked, such as 2500")
	r.Must(tx.Rollback(t.Context()))
	r.expect("{1,2500}", "SELECT array_agg(n ORDER BY n) FROM queue.plain WHERE q_state = 'queued'")
}

func TestOneRetryTakesAMessageOnceAlthoughItFailsAgain(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.mail (n, q_state) VALUES (1, 'dead')")
	work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Mail]) error { return errors.New("no reply") })
	q, err := admin.Open(t.Context(), txn.Pgx{Beginner: r.Pool}, "queue", "mail")
	r.Must(err)
	tally, err := q.Apply(t.Context(), admin.Retry, admin.Filter{States: []admin.State{admin.Dead, admin.Unknown}}, func(admin.Tally) { r.untilDrained("mail") })
	r.expectCount(1)(framework.Changes{Changed: tally.Changed}, err)
}

func TestARetryLeavesAMessageWhoseKeyIsTaken(t *testing.T) {
	r := newRig(t)
	r.Exec(`INSERT INTO queue.single (n, q_state) VALUES
		(1, 'dead'), (1, 'queued'), (2, 'dead'), (2, 'dead'), (NULL, 'dead'), (NULL, 'dead'), (3, 'dead'), (3, 'unknown')`)
	r.expectError(r.client.Single.Retry(t.Context(), 1), "same (n)")
	changes, err := r.client.Single.RetryAll(t.Context(), gen.SingleFilter{States: states(framework.Dead, framework.Unknown)})
	if r.Must(err); changes != (framework.Changes{Changed: 4, Duplicates: 3}) {
		t.Errorf("got %+v", changes)
	}
	r.expectRows("single", "dead/0 queued/0 queued/0 dead/0 queued/0 queued/0 dead/0 queued/0")
}

func TestARetryStartsTheExpiryAgain(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.fleeting (q_state, q_enqueued_at) VALUES ('dead', now() - interval '1 day')")
	r.Must(r.client.Fleeting.Retry(t.Context(), 1))
	r.expect("true", "SELECT q_enqueued_at > now() - interval '1 hour' FROM queue.fleeting")
}

func TestAnOperatorsEndHasItsFollowUp(t *testing.T) {
	r := newRig(t)
	ctx, ask := t.Context(), &r.client.Ask
	r.Exec("INSERT INTO queue.ask (n, q_state) VALUES (10, 'queued'), (20, 'unknown'), (30, 'dead')")
	r.Must(ask.Cancel(ctx, 1))
	r.Must(ask.MarkDone(ctx, 2))
	r.expectError(ask.MarkDone(ctx, 3), "is dead")
	r.Must(ask.Cancel(ctx, 3)) // it had its follow-up when it died
	r.expectRows("ask", "cancelled/0 done/0 cancelled/0")
	r.expect("10:1:cancelled 20:2:done", "SELECT string_agg(concat_ws(':', n, message_id, final_state, square, final_error), ' ' ORDER BY n) FROM queue.report")
}

func TestADeadHeadMakesWayWhenItIsMended(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	r.Exec("INSERT INTO queue.serial (account, n) SELECT a, n FROM unnest('{a,b,c}'::text[]) AS a, generate_series(1, 2) AS n ORDER BY a, n")
	ran := make(chan string, 10)
	work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Serial]) error {
		if job.Message.N == 1 && !scalar[bool](r, "SELECT count(*) > 0 FROM entries") {
			return framework.Fail(nil)
		}
		ran <- fmt.Sprint(job.Message.Account, job.Message.N)
		return nil
	})
	r.untilSQL("(SELECT count(*) FROM queue.serial WHERE q_state = 'dead' OR q_stage = 1) = 6")
	r.Exec("INSERT INTO entries VALUES (1)")
	r.Must(r.client.Serial.Retry(ctx, 1))
	got := []string{await(r, ran), await(r, ran)}
	r.Must(r.client.Serial.Cancel(ctx, 3))
	got = append(got, await(r, ran))
	r.expectCount(1)(r.client.Serial.PurgeAll(ctx, gen.SerialFilter{States: states(framework.Dead)}))
	got = append(got, await(r, ran))
	r.Must(r.client.Serial.Retry(ctx, 3))
	if got = append(got, await(r, ran)); !slices.Equal(got, []string{"a1", "a2", "b2", "c2", "b1"}) {
		t.Errorf("they ran as %v", got)
	}
}

func TestActionsJoinTheCallersTransaction(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	r.fill("plain", 2)
	use := func(plain *gen.PlainClient) {
		r.Must(plain.Cancel(ctx, 1))
		r.Must(plain.Pause(ctx))
		stats, err := plain.Stats(ctx)
		r.Must(err)
		found, err := plain.List(ctx, gen.PlainFilter{Where: gen.PlainWhere{N: new(int64(1))}}, framework.Page{})
		if r.Must(err); len(found.Entries) != 1 || found.Entries[0].State != framework.Cancelled || !stats.Paused || stats.Counts[framework.Ready] != 1 {
			t.Errorf("the transaction sees %+v and %+v", found, stats)
		}
	}
	tx := r.begin("SELECT")
	use(&r.client.WithTx(tx).Plain)
	var setting string
	if r.Must(tx.QueryRow(ctx, "SHOW enable_seqscan").Scan(&setting)); setting != "on" {
		t.Error("a setting leaked into the caller's transaction")
	}
	r.Must(tx.Rollback(ctx))
	for _, driver := range []string{"pgx", "postgres"} {
		db, err := r.openSQL(driver)
		r.Must(err)
		tx, err := db.BeginTx(ctx, nil)
		r.Must(err)
		use(&r.client.WithSQL(tx).Plain)
		r.Must(errors.Join(tx.Rollback(), db.Close()))
	}
	r.expectRows("plain", "queued/0 queued/0")
}

func TestBulkActionsDoNotChaseMessagesThatReachTheStateLater(t *testing.T) {
	for state, reach := range map[framework.State]string{
		framework.Dead:    "q_state = 'dead', q_finished_at = clock_timestamp()",
		framework.Delayed: "q_token = NULL, q_due_at = 'infinity'",
		framework.Ready:   "q_token = NULL, q_due_at = clock_timestamp()",
	} {
		t.Run(string(state), func(t *testing.T) {
			r := newRig(t)
			r.Exec("INSERT INTO queue.plain (n, q_token) SELECT generate_series(1, 2002), 1")
			r.Exec("UPDATE queue.plain SET " + reach + " WHERE n < 2002")
			// The lock keeps the call in its first chunk.
			tx := r.begin("SELECT FROM queue.plain WHERE n = 1000 FOR UPDATE")
			failure := make(chan error, 1)
			go func() {
				_, err := r.client.Plain.PurgeAll(t.Context(), gen.PlainFilter{States: states(state)})
				failure <- err
			}()
			r.untilSQL("(SELECT count(*) FROM queue.plain) < 2002")
			r.Exec("UPDATE queue.plain SET " + reach + " WHERE n = 2002")
			r.Must(tx.Rollback(t.Context()))
			r.Must(await(r, failure))
			r.expect("{2002}", "SELECT array_agg(n) FROM queue.plain")
		})
	}
}

func TestAFilterOnTheUniqueKeyUsesItsIndex(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	r.Exec(`INSERT INTO queue.single (n, q_state, q_finished_at) VALUES (7, 'cancelled', now()), (7, 'done', now()), (7, 'dead', now());
		INSERT INTO queue.single (n, q_due_at) SELECT generate_series(1, 3000), 'infinity';
		INSERT INTO queue.lenient (n, q_due_at) SELECT generate_series(1, 3000), 'infinity'`)
	tx := r.begin("SELECT")
	client := r.client.WithTx(tx)
	rowsRead := func() (n int) {
		r.Must(tx.QueryRow(ctx, "SELECT sum(seq_tup_read + idx_tup_fetch) FROM pg_stat_xact_user_tables WHERE schemaname = 'queue'").Scan(&n))
		return n
	}
	before, seven := rowsRead(), gen.SingleWhere{N: new(int64(7))}
	for want, in := range map[string][]framework.State{"[1 2 3 10]": nil, "[10]": states(framework.Delayed), "[10 3]": states(framework.Dead, framework.Delayed)} {
		var ids []int64
		for page, more := (framework.Page{Limit: 1}), true; more; {
			found, err := client.Single.List(ctx, gen.SingleFilter{States: in, Where: seven}, page)
			r.Must(err)
			for _, e := range found.Entries {
				ids = append(ids, e.ID)
			}
			page.Cursor, more = found.Next, found.Next != ""
		}
		if fmt.Sprint(ids) != want {
			t.Errorf("in %v: listed %v, want %s", in, ids, want)
		}
	}
	r.expectCount(1)(client.Single.CancelAll(ctx, gen.SingleFilter{Where: seven}))
	r.expectCount(1)(client.Lenient.CancelAll(ctx, gen.LenientFilter{Where: gen.LenientWhere{N: seven.N}}))
	if n := rowsRead() - before; n > 200 {
		t.Errorf("%d rows were read", n)
	}
}

func TestACancelGoesThroughWhenItsFollowUpIsRefused(t *testing.T) {
	r := newRig(t)
	r.Exec("ALTER TABLE queue.report ADD CONSTRAINT fits CHECK (n <> 2); INSERT INTO queue.ask (n) VALUES (1), (2), (3), (2)")
	r.expectError(r.client.Ask.Cancel(t.Context(), 4), "message 4 is cancelled", "fits")
	changes, err := r.client.Ask.CancelAll(t.Context(), gen.AskFilter{})
	if r.expectError(err, "message 2 is cancelled", "fits"); changes.Changed != 3 {
		t.Errorf("got %+v", changes)
	}
	r.expectRows("ask", "cancelled/0 cancelled/0 cancelled/0 cancelled/0")
	r.expect("{1,3}", "SELECT array_agg(n ORDER BY n) FROM queue.report")
}
