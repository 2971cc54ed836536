package plantest

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/compiler/plan"
)

// DB is a pool, a connection or a transaction.
type DB interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	Query(ctx context.Context, sql string, args ...any) (pgx.Rows, error)
}

// Exec runs statements that must succeed.
func Exec(t testing.TB, db DB, sql string) {
	t.Helper()
	if _, err := db.Exec(t.Context(), sql); err != nil {
		t.Fatalf("%v\nin: %s", err, sql)
	}
}

// Strings runs a query of one column.
func Strings(t testing.TB, db DB, sql string) []string {
	t.Helper()
	rows, _ := db.Query(t.Context(), sql, pgx.QueryExecModeExec)
	values, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		t.Fatalf("%v\nin: %s", err, sql)
	}
	return values
}

// Expect checks the rows of a query of one column.
func Expect(t testing.TB, db DB, sql string, want ...string) {
	t.Helper()
	if got := Strings(t, db, sql); !slices.Equal(got, want) {
		t.Fatalf("%s\ngot  %q\nwant %q", sql, got, want)
	}
}

// Await polls the server, which announces no change in its sessions or locks,
// until the query has a row, and returns that.
func Await(t testing.TB, db DB, sql string) string {
	t.Helper()
	giveUp := time.After(time.Minute)
	for tick := time.Tick(2 * time.Millisecond); ; {
		if rows := Strings(t, db, sql); len(rows) > 0 {
			return rows[0]
		}
		select {
		case <-tick:
		case <-giveUp:
			t.Fatalf("never had a row: %s", sql)
		}
	}
}

// Hold runs statements in a transaction that stays open.
func Hold(t testing.TB, pool *pgxpool.Pool, sql string) pgx.Tx {
	t.Helper()
	tx, err := pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = tx.Rollback(context.Background()) })
	Exec(t, tx, sql)
	return tx
}

// Refused checks that err is an error with each of the given phrases.
func Refused(t testing.TB, err error, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if err == nil || !strings.Contains(err.Error(), phrase) {
			t.Fatalf("want an error with %q, got: %v", phrase, err)
		}
	}
}

// catalog describes a namespace, apart from the order of columns and arguments, and the
// names of the NOT NULL constraints that newer servers list.
const catalog = `
WITH ns AS (SELECT '%[1]s'::regnamespace AS oid)
SELECT concat_ws(' ', 'relation', relname, relkind, ARRAY(SELECT unnest(reloptions) ORDER BY 1))
FROM pg_class, ns WHERE relnamespace = ns.oid
UNION ALL
SELECT concat_ws(' ', 'column', relname, attname, format_type(atttypid, atttypmod), attnotnull, pg_get_expr(adbin, adrelid))
FROM ns, pg_class c JOIN pg_attribute ON attrelid = c.oid LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
WHERE relnamespace = ns.oid AND relkind = 'r' AND attnum > 0 AND NOT attisdropped
UNION ALL
SELECT concat_ws(' ', pg_get_indexdef(indexrelid), indisvalid)
FROM ns, pg_index JOIN pg_class c ON c.oid = indexrelid WHERE relnamespace = ns.oid
UNION ALL
SELECT concat_ws(' ', 'constraint', conrelid::regclass, contypid::regtype, conname, pg_get_constraintdef(c.oid), convalidated)
FROM pg_constraint c, ns WHERE connamespace = ns.oid AND contype <> 'n'
UNION ALL
SELECT concat_ws(' ', 'type', typname, format_type(typbasetype, typtypmod), typnotnull, pg_get_expr(typdefaultbin, 0),
                 ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder))
FROM pg_type t, ns WHERE typnamespace = ns.oid AND typtype IN ('e', 'd')
UNION ALL
SELECT concat_ws(' ', 'function', proname, prosecdef, proconfig, pg_get_function_result(p.oid), regexp_replace(prosrc, '[$][0-9]+', '$', 'g'),
                 ARRAY(SELECT concat_ws(' ', name, type::regtype) FROM unnest(proargnames, proargtypes::oid[]) AS a (name, type) ORDER BY 1))
FROM pg_proc p, ns WHERE pronamespace = ns.oid
UNION ALL
SELECT pg_get_triggerdef(t.oid) FROM ns, pg_trigger t JOIN pg_class c ON c.oid = tgrelid WHERE relnamespace = ns.oid
UNION ALL
SELECT concat_ws(' ', 'queue', name, declaration) FROM qgen.queues WHERE namespace = '%[1]s'
ORDER BY 1`

// CheckFresh checks that the database admits the project's code, and equals one
// made from the project's last declarations alone.
func (p *Project) CheckFresh(t testing.TB, pool *pgxpool.Pool) {
	t.Helper()
	for name, version := range p.Versions {
		var fits bool
		err := pool.QueryRow(t.Context(), `SELECT version = $3 AND oldest_version BETWEEN 1 AND $3
			FROM qgen.queues WHERE namespace = $1 AND name = $2`, pgx.QueryExecModeExec, p.Namespace, name, version).Scan(&fits)
		if err != nil || !fits {
			t.Fatalf("qgen.queues does not admit version %d of %s (error: %v)", version, name, err)
		}
	}
	fresh, err := plan.Next(plan.Input{Schema: p.Schema})
	if err != nil {
		t.Fatal(err)
	}
	query := fmt.Sprintf(catalog, p.Namespace)
	migrated := Strings(t, pool, query)
	tx := Hold(t, pool, fmt.Sprintf(`DROP SCHEMA %s CASCADE;
		DELETE FROM qgen.queues WHERE namespace = '%[1]s';
		DELETE FROM qgen.migrations WHERE namespace = '%[1]s'`, p.Namespace))
	defer func() { _ = tx.Rollback(t.Context()) }()
	Exec(t, tx, string(fresh.New["0001_create_queues.sql"]))
	if diff := cmp.Diff(Strings(t, tx, query), migrated); diff != "" {
		t.Fatalf("the database differs (-fresh +migrated):\n%s", diff)
	}
}
