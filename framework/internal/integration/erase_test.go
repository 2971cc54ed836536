package integration

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func (h handler[M]) HandlePayment(ctx context.Context, j *framework.Job[M]) error { return h(ctx, j) }

// erasing starts an erasure, and returns where its error will come.
func (r *rig) erasing(column, value string) <-chan error {
	db := txn.Pgx{Beginner: r.Pool}
	queues, err := admin.Queues(r.Context(), db)
	r.Must(err)
	erasure, err := admin.NewErasure(r.Context(), db, queues, []admin.Condition{{Column: column, Op: admin.Equal, Value: value}})
	r.Must(err)
	done := make(chan error, 1)
	go func() {
		_, err := erasure.Run(r.Context(), nil)
		done <- err
	}()
	return done
}

// markFollowUps is the SQL that has each message of a queue leave a mark, since an erasure would delete a follow-up too.
func markFollowUps(queue, column string) string {
	return fmt.Sprintf(`CREATE FUNCTION mark_%[1]s() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN INSERT INTO entries VALUES (NEW.%[2]s); RETURN NEW; END $$;
		CREATE TRIGGER mark BEFORE INSERT ON queue.%[1]s FOR EACH ROW EXECUTE FUNCTION mark_%[1]s();`, queue, column)
}

func TestErasedHandlerMakesNoFollowUp(t *testing.T) {
	t.Parallel()
	for name, returned := range map[string]error{"succeeds": nil, "fails": framework.Fail(errors.New("declined"))} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.Exec(markFollowUps("payment_note", "user_id") + "INSERT INTO queue.payment (user_id, card) VALUES (42, 'a'), (43, 'a')")
			started := make(chan int64, 2)
			work(r, framework.Config{}, func(ctx context.Context, job *framework.Job[gen.Payment]) error {
				if started <- job.Message.UserID; job.Message.UserID == 42 {
					<-ctx.Done()
					return returned
				}
				return nil
			})
			await(r, started)
			r.untilSQL("EXISTS (SELECT FROM queue.payment WHERE q_stage = 1)")
			r.Must(await(r, r.erasing("user_id", "42")))
			r.untilDrained("payment")
			r.expect("{43}", "SELECT array_agg(n) FROM entries")
			r.expect("0", "SELECT count(*) FROM queue.payment")
		})
	}
}

func TestErasedHandlerWithoutKeyMakesNoFollowUp(t *testing.T) {
	r := newRig(t)
	r.Exec(markFollowUps("alert", "n") + markFollowUps("alert_log", "n"))
	r.fill("charge", 1)
	started := make(chan bool, 1)
	r.run(buildFor(r, r.Pool, framework.Config{}, gen.ChargeHandlerFunc(func(ctx context.Context, _ *framework.Job[gen.Charge]) error {
		started <- true
		<-ctx.Done()
		return ctx.Err()
	})))
	await(r, started)
	r.Must(await(r, r.erasing("n", "1")))
	r.expect("0", "SELECT (SELECT count(*) FROM entries) + (SELECT count(*) FROM queue.charge)")
}

func TestWithdrawnMessageKeepsItsKey(t *testing.T) {
	r := newRig(t)
	r.Exec(`INSERT INTO queue.payment (user_id, card, q_stage, q_token, q_leased_until) VALUES (42, 'a', 2, 1, now() + interval '1h')`)
	done := r.erasing("user_id", "42")
	r.untilSQL("EXISTS (SELECT FROM queue.payment WHERE q_cancel)")
	r.Exec("INSERT INTO queue.payment (user_id, card) VALUES (43, 'a')")
	work(r, framework.Config{}, succeed[gen.Payment])
	r.untilSQL("EXISTS (SELECT FROM queue.payment WHERE user_id = 43 AND q_stage = 1)")
	r.Exec("UPDATE queue.payment SET q_leased_until = q_leased_until - interval '1h' WHERE user_id = 42") // the lease has run out
	r.Must(await(r, done))
	r.untilDrained("payment")
}

func TestEraseWaitsForHandlerAndWhatItEnqueues(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.serial (account, n) VALUES ('a', 42), ('a', 43)")
	events, release := make(chan string, 3), make(chan struct{})
	work(r, framework.Config{}, func(ctx context.Context, job *framework.Job[gen.Serial]) error {
		if job.Message.N != 42 {
			return nil
		}
		events <- "started"
		<-ctx.Done()
		events <- "cancelled"
		<-release
		_, err := r.client.Plain.Enqueue(r.Context(), gen.PlainParams{N: 42})
		return errors.Join(err, ctx.Err())
	})
	await(r, events)
	done := r.erasing("n", "42")
	await(r, events)
	// It outlasts the lease that it had, and still has its key.
	until := scalar[string](r, "SELECT q_leased_until::text FROM queue.serial WHERE n = 42")
	r.untilSQL("now() > $1::text::timestamptz", until)
	r.expectRows("serial", "queued/1 queued/0")
	close(release)
	r.Must(await(r, done))
	r.expect("0", "SELECT count(*) FROM queue.plain")
	r.untilDrained("serial")
}

func TestEraseLetsGroupComplete(t *testing.T) {
	r := newRig(t)
	group, err := r.client.Member.OpenGroup(r.Context())
	r.Must(err)
	r.Exec("INSERT INTO queue.member (n, q_group, q_due_at) VALUES (42, $1, now() + interval '1h')", group)
	r.Must(r.sealInto(r.client, group))
	work(r, framework.Config{}, succeed[gen.Member])
	r.Must(await(r, r.erasing("n", "42")))
	r.untilSQL("EXISTS (SELECT FROM queue.report)")
}

func TestEraseStopsTransactionalHandler(t *testing.T) {
	r := newRig(t)
	r.fill("ledger", 1)
	started := make(chan bool, 1)
	r.run(buildFor(r, r.Pool, framework.Config{}, txHandler[gen.Ledger](func(ctx context.Context, tx pgx.Tx, _ *framework.Job[gen.Ledger]) error {
		_, err := tx.Exec(ctx, "INSERT INTO entries VALUES (1)")
		started <- true
		<-ctx.Done()
		return errors.Join(err, ctx.Err())
	})))
	await(r, started)
	r.Must(await(r, r.erasing("n", "1")))
	r.expect("0", "SELECT (SELECT count(*) FROM entries) + (SELECT count(*) FROM queue.ledger)")
}

func TestClientSeesSecrets(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.payment (user_id, card) VALUES (1, 'tok_a'), (1, 'tok_b')")
	entry, err := r.client.Payment.Get(r.Context(), 1)
	r.Must(err)
	listing, err := r.client.Payment.List(r.Context(), gen.PaymentFilter{Where: gen.PaymentWhere{Card: new("tok_b")}}, framework.Page{})
	r.Must(err)
	if entry.Message.Card != "tok_a" || len(listing.Entries) != 1 || listing.Entries[0].Message.Card != "tok_b" {
		t.Errorf("got %+v and %+v", entry, listing)
	}
}
