package integration

import (
	"context"
	"errors"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

type ledgerJob = framework.Job[gen.Ledger]

// entering is a handler that writes its number to entries, and then goes on with then.
func entering(then txHandler[gen.Ledger]) txHandler[gen.Ledger] {
	return func(ctx context.Context, tx pgx.Tx, job *ledgerJob) error {
		if _, err := tx.Exec(ctx, "INSERT INTO entries VALUES ($1)", job.Message.N); err != nil {
			return err
		}
		return then(ctx, tx, job)
	}
}

func TestWritesCommitOnlyWithSuccess(t *testing.T) {
	r := newRig(t)
	r.Exec("CREATE TABLE deferred (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
	r.fill("ledger", 9)
	r.run(buildFor(r, r.Pool, framework.Config{}, entering(func(ctx context.Context, tx pgx.Tx, job *ledgerJob) error {
		if _, err := r.client.WithTx(tx).Plain.Enqueue(ctx, gen.PlainParams{N: job.Message.N}); err != nil {
			return err
		}
		switch job.Message.N {
		case 2:
			if job.Attempt == 1 {
				return errors.New("once more")
			}
		case 3:
			panic("boom")
		case 4:
			_ = tx.Commit(ctx)
		case 5:
			_ = tx.Rollback(ctx)
		case 6:
			_, _ = tx.Exec(ctx, "SELECT 1/0")
		case 7:
			_, _ = tx.Exec(ctx, "INSERT INTO deferred VALUES (1), (1)")
		case 9:
			_, _ = tx.Query(ctx, "SELECT 1")
		case 8:
			_ = pgx.BeginFunc(ctx, tx, func(savepoint pgx.Tx) error {
				_, err := savepoint.Exec(ctx, "SELECT 1/0")
				return err
			})
		}
		return nil
	})))
	r.untilDrained("ledger")
	r.expectRows("ledger", "done/1 done/2 dead/3 dead/3 dead/3 dead/3 dead/3 done/1 dead/3")
	r.expect("{1,2,8}", "SELECT array_agg(n ORDER BY n) FROM entries")
	r.expect("{1,2,8}", "SELECT array_agg(n ORDER BY n) FROM queue.plain")
	r.expect("panic: boom|the handler must|the handler must|the handler returned|commit: ERROR: duplicate|the handler left",
		`SELECT string_agg(substring(q_errors->0->>'error' FROM '^\S+ \S+(?: \S+)?'), '|' ORDER BY n) FROM queue.ledger WHERE q_state = 'dead'`)
}

func TestStaleTransactionRollsBack(t *testing.T) {
	r := newRig(t)
	r.fill("ledger", 1)
	first := make(chan bool, 1)
	first <- true
	r.run(buildFor(r, r.Pool, framework.Config{}, entering(func(ctx context.Context, _ pgx.Tx, _ *ledgerJob) error {
		select {
		case <-first: // as if it had stalled, and another worker had leased the message and died
			_, err := r.Pool.Exec(ctx, "UPDATE queue.ledger SET q_token = 1, q_leased_until = now()")
			return err
		default:
			return nil
		}
	})))
	r.untilDrained("ledger")
	r.expectRows("ledger", "done/2")
	r.expect("1", "SELECT count(*) FROM entries")
	r.untilLogged("lease lost")
}

func TestTransactionOutlastsItsLeaseAtEachIsolationLevel(t *testing.T) {
	t.Parallel()
	for _, level := range []pgx.TxIsoLevel{pgx.ReadCommitted, pgx.RepeatableRead, pgx.Serializable} {
		for _, byDefault := range []bool{true, false} {
			t.Run(string(level), func(t *testing.T) {
				r := newRig(t)
				r.fill("ledger", 3)
				pool, config := r.Pool, framework.Config{Overrides: map[string]framework.QueueConfig{"ledger": {Isolation: level}}}
				if byDefault {
					pool, config = pgtest.Connect(t, r.url, withSetting("default_transaction_isolation", string(level)), withMode(pgx.QueryExecModeExec)), framework.Config{}
				}
				r.run(buildFor(r, pool, config, entering(func(ctx context.Context, tx pgx.Tx, _ *ledgerJob) error {
					var got, seqscan string
					err := tx.QueryRow(ctx, "SELECT current_setting('transaction_isolation'), current_setting('enable_seqscan') FROM pg_sleep(1.5)").Scan(&got, &seqscan)
					if err == nil && (got != string(level) || seqscan != "on") {
						t.Errorf("the level is %s, and enable_seqscan %s", got, seqscan)
					}
					return err
				})))
				r.untilDrained("ledger")
				r.expect("{1,2,3}", "SELECT array_agg(n ORDER BY n) FROM entries")
				r.expect("true", "SELECT bool_and(q_state = 'done') FROM queue.ledger")
			})
		}
	}
}

func TestPoolOfOneServesTransactionsThatAlsoUseIt(t *testing.T) {
	r := newRig(t)
	r.fill("ledger", 30)
	small := pgtest.Connect(t, r.url, func(c *pgxpool.Config) { c.MaxConns = 1 })
	r.run(buildFor(r, small, concurrency("ledger", 1000), entering(func(ctx context.Context, _ pgx.Tx, job *ledgerJob) error {
		_, err := small.Exec(ctx, "SELECT pg_sleep(CASE WHEN $1::bigint = 1 THEN 2 ELSE 0 END)", job.Message.N) // the others wait two leases
		return err
	})))
	r.untilDrained("ledger")
	r.expect("30", "SELECT count(*) FROM queue.ledger WHERE q_state = 'done' AND q_attempt = 1")
	r.expect("30", "SELECT count(*) FROM entries")
}

func TestLostReplyToACommitRepeatsNothing(t *testing.T) {
	r := newRig(t)
	// Its notice marks the reply to the commit.
	r.Exec(`CREATE FUNCTION mark() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE NOTICE 'committing'; RETURN NULL; END $$;
		CREATE CONSTRAINT TRIGGER mark AFTER INSERT ON entries INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION mark()`)
	r.fill("ledger", 1)
	pool, proxy := r.proxied()
	swallowed := proxy.SwallowReply("committing")
	stop := r.run(buildFor(r, pool, framework.Config{}, entering(func(context.Context, pgx.Tx, *ledgerJob) error { return nil })))
	await(r, swallowed)
	r.untilLogged("error=\"commit: ")
	r.untilDrained("ledger")
	r.Must(stop())
	r.expectRows("ledger", "done/1")
	r.expect("1", "SELECT count(*) FROM entries")
}
