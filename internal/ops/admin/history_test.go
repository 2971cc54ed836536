package admin_test

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/control/schema"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/testing/fixture/migrated"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

// sample has a new sampler take its turn.
func sample(t *testing.T, pool *pgxpool.Pool) time.Duration {
	t.Helper()
	s := admin.Sampler{Namespace: "queue", Transact: func(ctx context.Context, do func(context.Context, txn.DB) error) error {
		return pgx.BeginFunc(ctx, pool, func(tx pgx.Tx) error { return do(ctx, txn.Pgx{Beginner: tx}) })
	}}
	wait, err := s.Sample(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return wait
}

func TestSamplersTakeTurnsAndPassOverALockedQueue(t *testing.T) {
	_, pool := open(t, "plain", `INSERT INTO queue.plain (n, q_due_at) VALUES (1, now()), (2, now()), (3, 'infinity');
		INSERT INTO queue.serial (account, n, q_stage) VALUES ('a', 1, 1);
		INSERT INTO qgen.backlog VALUES ('queue', now() - interval '25 hours', now() - interval '25 hours')`)
	const counts = "SELECT concat_ws(' ', total, queues) FROM qgen.backlog"
	sample(t, pool)
	plantest.Expect(t, pool, counts, `[2, 2] {"plain": [2, 1], "serial": [0, 1]}`)

	plantest.Exec(t, pool, "UPDATE qgen.backlog SET at = at - interval '1 minute', until = now() + interval '1 hour'")
	plantest.Exec(t, pool, "INSERT INTO qgen.backlog VALUES ('queue', now() - interval '30 seconds', now() - interval '25 seconds')") // begun while that one ran
	if wait := sample(t, pool); wait < 59*time.Minute {
		t.Errorf("while another's count stands, it waits %s", wait)
	}
	plantest.Expect(t, pool, "SELECT count(*)::text FROM qgen.backlog", "2")

	plantest.Exec(t, pool, "DELETE FROM qgen.backlog")
	plantest.Hold(t, pool, "LOCK queue.serial")
	sample(t, pool)
	plantest.Expect(t, pool, counts, `{"plain": [2, 1], "serial": null}`)
	plantest.Exec(t, pool, "UPDATE qgen.backlog SET at = at - interval '1 minute'")
	for name, want := range map[string]admin.Peak{"": {}, "serial": {}, "plain": {Counted: true, Ready: 2, Held: 1}, "brisk": {Counted: true}} {
		if h, err := admin.Recent(t.Context(), pool, "queue", name, time.Hour, 1); err != nil || h.Backlog[0] != want {
			t.Errorf("the backlog of %q is %v (%v), want %v", name, h.Backlog, err, want)
		}
	}
}

func TestTheUpgradeGivesTheBacklogToWhoeverHasTheFigures(t *testing.T) {
	q, pool := open(t, "paced", "DROP TABLE qgen.backlog; ALTER TABLE qgen.rates DROP period_seconds; GRANT SELECT, INSERT ON qgen.figures TO pg_monitor")
	sample(t, pool)
	if h, err := admin.Recent(t.Context(), pool, "queue", "", time.Hour, 1); err != nil || h.Backlog[0].Counted {
		t.Errorf("before the upgrade the backlog is %v (%v)", h.Backlog, err)
	}
	if err := q.SetRate(t.Context(), 120, time.Minute); err != nil {
		t.Fatal(err)
	}
	upgrades, err := schema.Upgrades()
	if err != nil {
		t.Fatal(err)
	}
	plantest.Exec(t, pool, upgrades[4])
	plantest.Expect(t, pool, "SELECT has_table_privilege('pg_monitor', 'qgen.backlog', p)::text FROM unnest('{SELECT,INSERT,DELETE}'::text[]) AS p", "true", "true", "false")
}

func TestContainsFindsAnyCaseInTheCLocale(t *testing.T) {
	t.Parallel()
	for _, encoding := range []string{"UTF8", "LATIN1"} {
		pool := pgtest.Connect(t, pgtest.Configured(t, encoding))
		if err := migrated.Up(t.Context(), pool); err != nil {
			t.Fatal(err)
		}
		plantest.Exec(t, pool, `INSERT INTO queue.plain (n, note) VALUES (1, U&'\00C9chec \00FF'), (2, U&'\00E9CHEC'), (3, 'echec')`)
		plantest.Expect(t, pool, `SELECT (lower(U&'\00C9') = U&'\00E9')::text`, "false")
		q, err := admin.Open(t.Context(), txn.Pgx{Beginner: pool}, "queue", "plain")
		if err != nil {
			t.Fatal(err)
		}
		for part, want := range map[string]int64{"échec": 2, "ÉCHEC": 2, "échec ÿ": 1} {
			n, whole, err := q.Count(t.Context(), admin.Filter{Where: []admin.Condition{{Column: "note", Op: admin.Contains, Value: part}}}, time.Minute)
			if n != want || !whole || err != nil {
				t.Errorf("in %s, %q finds %d (%v), want %d", encoding, part, n, err, want)
			}
		}
	}
}
