package pgtest

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"
)

// Vacuuming is a query that has a row once [SlowVacuum] has reached its parallel worker.
const Vacuuming = `SELECT 'begun' FROM pg_stat_activity
	WHERE datname = current_database() AND backend_type = 'parallel worker' AND backend_xmin IS NOT NULL`

// SlowVacuum starts a manual VACUUM of a new table, whose indexes take it until the test ends.
func SlowVacuum(t testing.TB, pool *pgxpool.Pool) {
	t.Helper()
	pooled, err := pool.Acquire(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	conn := pooled.Hijack()
	// The table has two pages, and each index has hundreds, in which to look for the dead row.
	if _, err := conn.Exec(t.Context(), `BEGIN; CREATE TABLE slow WITH (autovacuum_enabled = off) AS SELECT generate_series(1, 450) AS n;
		CREATE INDEX ON slow (lpad(n::text, 450)) WITH (fillfactor = 10); CREATE INDEX ON slow (rpad(n::text, 450)) WITH (fillfactor = 10);
		SET min_parallel_index_scan_size = 0; SET vacuum_cost_delay = 100; SET vacuum_cost_limit = 1; COMMIT;
		BEGIN; INSERT INTO slow VALUES (0); ROLLBACK`); err != nil {
		t.Fatal(err)
	}
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_, _ = conn.Exec(context.Background(), "VACUUM (PARALLEL 1, INDEX_CLEANUP on) slow")
	}()
	t.Cleanup(func() {
		_ = conn.PgConn().CancelRequest(context.Background())
		<-ended
		_ = conn.Close(context.Background())
	})
}
