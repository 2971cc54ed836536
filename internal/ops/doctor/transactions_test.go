package doctor

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

var soonStuck = Options{StuckAge: time.Microsecond}

func backend(t *testing.T, tx pgx.Tx) string {
	return plantest.Strings(t, tx, "SELECT pg_backend_pid()::text")[0]
}

func TestStuckTransactions(t *testing.T) {
	t.Parallel()
	owner, viewer := ownServer(t)
	plantest.Exec(t, owner, "INSERT INTO queue.job VALUES (1); CREATE TABLE other (n bigint)")
	plantest.Hold(t, owner, "SELECT FROM queue.job; INSERT INTO other VALUES (1)")
	expect(t, examine(t, owner, soonStuck, StuckTransaction))

	gated := plantest.Hold(t, owner, "SELECT")
	if err := gen.New(gated).Gate(t.Context(), gen.GateParams{Namespace: "queue", Name: "line"}); err != nil {
		t.Fatal(err)
	}
	plantest.Exec(t, gated, "SET LOCAL idle_in_transaction_session_timeout = 0")
	gate := backend(t, gated)

	// A client that asks for more than its socket holds, and reads none of it.
	frozen := plantest.Hold(t, owner, "SELECT FROM queue.job FOR UPDATE")
	rows, conn := backend(t, frozen), frozen.Conn().PgConn()
	t.Cleanup(func() { _ = conn.Conn().Close() })
	conn.Frontend().Send(&pgproto3.Query{String: "SELECT repeat('x', 1000000) FROM generate_series(1, 1000)"})
	if err := conn.Frontend().Flush(); err != nil {
		t.Fatal(err)
	}
	plantest.Await(t, owner, "SELECT 'blocked' FROM pg_stat_activity WHERE wait_event = 'ClientWrite'")

	expect(t, examine(t, owner, Options{StuckAge: time.Hour}, StuckTransaction))
	found := examine(t, owner, soonStuck, StuckTransaction)
	expect(t, found, "harms=true", "backend "+gate+" has been idle in its transaction for", "gate", "pg_terminate_backend("+gate+")")
	expect(t, found, "harms=true", "backend "+rows+" has been sending", "locks on messages", "repeat('x'")
	found = examine(t, viewer, Options{StuckAge: 100 * time.Millisecond}, StuckTransaction)
	expect(t, found, "harms=true", "backend "+gate+" has kept", "gate", "pg_read_all_stats")
	expect(t, found, "harms=true", "backend "+rows+" has kept", "locks on messages")
}

func TestAFrozenTransactionalHandler(t *testing.T) {
	t.Parallel()
	pool := pgtest.Pool(t)
	plantest.New(t, project.Native, "CREATE TABLE queue.post (n bigint) WITH (delivery = 'transactional');").Migrate(t, pool)
	plantest.Exec(t, pool, "INSERT INTO queue.post VALUES (1); CREATE TABLE accounts AS SELECT 1 AS n")
	repeatable := backend(t, plantest.Hold(t, pool, "SELECT FROM queue.post FOR UPDATE"))
	committed := backend(t, plantest.Hold(t, pool, "UPDATE accounts SET n = 2"))
	expect(t, examine(t, pool, soonStuck, StuckTransaction)) // both are within their time-out

	plantest.Exec(t, pool, `UPDATE qgen.queues SET declaration = jsonb_set(declaration, '{options,timeout}', '"1ms"')`)
	found := examine(t, pool, soonStuck, StuckTransaction)
	expect(t, found, "harms=true", "backend "+repeatable+" has", "locks on messages")
	expect(t, found, "harms=false", "backend "+committed+" has", "the application's rows")

	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	go func() { _, _ = pool.Exec(ctx, "UPDATE accounts SET n = 3") }()
	plantest.Await(t, pool, "SELECT 'waits' FROM pg_stat_activity WHERE datname = current_database() AND wait_event_type = 'Lock'")
	expect(t, examine(t, pool, soonStuck, StuckTransaction), "harms=true", "backend "+committed+" has", "it blocks 1 other backend")
}
