package integration

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// relayTracer counts the trips that complete a message, commit and begin again.
type relayTracer struct {
	tripTracer
	relays atomic.Int64
}

func (t *relayTracer) TraceBatchStart(ctx context.Context, _ *pgx.Conn, data pgx.TraceBatchStartData) context.Context {
	for _, q := range data.Batch.QueuedQueries[1:] {
		if q.SQL == "BEGIN ISOLATION LEVEL read committed" && batchHas(data, "Complete") {
			t.relays.Add(1)
		}
	}
	return ctx
}

// On one connection every call waits for another's commit, whether that succeeds, is refused or finds its lease gone.
func TestACommitBeginsTheNextTransaction(t *testing.T) {
	t.Parallel()
	for _, mode := range []pgx.QueryExecMode{pgx.QueryExecModeCacheStatement, pgx.QueryExecModeExec, pgx.QueryExecModeSimpleProtocol} {
		t.Run(mode.String(), func(t *testing.T) {
			r, tracer := newRig(t), new(relayTracer)
			r.Exec("CREATE TABLE deferred (n int UNIQUE DEFERRABLE INITIALLY DEFERRED)")
			r.fill("ledger", 100)
			url := r.url
			if mode == pgx.QueryExecModeCacheStatement {
				url = r.direct // the pooler keeps no prepared statements
			}
			pool := pgtest.Connect(t, url, withMode(mode), func(c *pgxpool.Config) { c.MaxConns, c.ConnConfig.Tracer = 1, tracer })
			r.run(buildFor(r, pool, framework.Config{}, entering(func(ctx context.Context, tx pgx.Tx, job *ledgerJob) (err error) {
				var marks int
				var planner string
				err = tx.QueryRow(ctx, `SELECT count(*), current_setting('enable_seqscan') FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory'`).Scan(&marks, &planner)
				switch {
				case err != nil:
				case marks != 1 || planner != "on":
					t.Errorf("message %d has %d marks, and enable_seqscan %s", job.Message.N, marks, planner)
				case job.Attempt == 1 && job.Message.N%10 == 3:
					_, err = tx.Exec(ctx, "INSERT INTO deferred VALUES (1), (1)")
				case job.Attempt == 1 && job.Message.N%10 == 7:
					_, err = r.Pool.Exec(ctx, "UPDATE queue.ledger SET q_token = 1, q_leased_until = now() WHERE q_id = $1", job.ID)
				}
				return err
			})))
			r.untilDrained("ledger")
			r.expect("100 100", "SELECT count(*) || ' ' || count(DISTINCT n) FROM entries")
			r.expect("100", "SELECT count(*) FROM queue.ledger WHERE q_state = 'done' AND (q_attempt > 1 OR n % 10 NOT IN (3, 7))")
			if tracer.relays.Load() == 0 {
				t.Error("no commit carried the next BEGIN")
			}
		})
	}
}

func TestAPoolWithHooksSetsUpEachTransaction(t *testing.T) {
	r, tracer := newRig(t), new(relayTracer)
	r.fill("ledger", 30)
	pool := pgtest.Connect(t, r.url, func(c *pgxpool.Config) {
		c.MaxConns, c.ConnConfig.Tracer = 1, tracer
		c.PrepareConn = func(context.Context, *pgx.Conn) (bool, error) { return true, nil }
	})
	r.run(buildFor(r, pool, framework.Config{}, entering(func(context.Context, pgx.Tx, *ledgerJob) error { return nil })))
	if r.untilDrained("ledger"); tracer.relays.Load() > 0 {
		t.Error("a connection went from one call to the next without the pool's hook")
	}
}

func TestATransactionIsClosedToAHandlerThatHasReturned(t *testing.T) {
	r := newRig(t)
	r.fill("ledger", 5)
	var kept []pgx.Tx
	pool := pgtest.Connect(t, r.url, func(c *pgxpool.Config) { c.MaxConns = 1 })
	r.run(buildFor(r, pool, framework.Config{}, entering(func(ctx context.Context, tx pgx.Tx, _ *ledgerJob) error {
		const write = "INSERT INTO entries VALUES (-1)"
		for _, old := range kept {
			var batch pgx.Batch
			batch.Queue(write)
			_, exec := old.Exec(ctx, write)
			_, begin := old.Begin(ctx)
			_, copied := old.CopyFrom(ctx, pgx.Identifier{"entries"}, []string{"n"}, pgx.CopyFromRows([][]any{{-1}}))
			rows, _ := old.Query(ctx, write)
			for i, err := range []error{exec, begin, copied, rows.Err(), old.QueryRow(ctx, write).Scan(), old.SendBatch(ctx, &batch).Close(), old.Rollback(ctx)} {
				if !errors.Is(err, pgx.ErrTxClosed) {
					t.Errorf("late call %d returned %v", i, err)
				}
			}
		}
		savepoint, err := tx.Begin(ctx)
		kept = append(kept, tx, savepoint)
		return err
	})))
	r.untilDrained("ledger")
	r.expect("{1,2,3,4,5}", "SELECT array_agg(n ORDER BY n) FROM entries")
}
