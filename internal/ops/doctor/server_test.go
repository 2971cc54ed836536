package doctor

import (
	"encoding/binary"
	"strconv"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/pg/localpg"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

// ownServer is for what affects a whole server. It returns a superuser's pool and a viewer's.
func ownServer(t *testing.T) (owner, viewer *pgxpool.Pool) {
	server, err := localpg.Start(t.Context(), localpg.Config{Settings: map[string]string{
		"fsync": "off", "max_prepared_transactions": "1", "autovacuum_naptime": "1d",
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := server.Stop(); err != nil {
			t.Error(err)
		}
	})
	owner, p := pgtest.Connect(t, server.URL()), plantest.New(t, project.Native, declarations)
	p.Migrate(t, owner)
	plantest.Exec(t, owner, "CREATE ROLE viewer;"+layout.ViewerGrants(p.Schema, "viewer"))
	return owner, pgtest.Connect(t, server.URL(), func(c *pgxpool.Config) { c.ConnConfig.RuntimeParams["role"] = "viewer" })
}

// standBy streams as a standby does, and sends the feedback of a query that has just begun on it.
func standBy(t *testing.T, pool *pgxpool.Pool, slot string) {
	config := pool.Config().ConnConfig.Config.Copy()
	config.RuntimeParams["replication"], config.RuntimeParams["application_name"] = "true", "replica"
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = conn.Conn().Close() })
	now := plantest.Strings(t, pool, "SELECT unnest(ARRAY[pg_current_wal_flush_lsn()::text, pg_snapshot_xmax(pg_current_snapshot())::text])")
	xmin, err := strconv.ParseUint(now[1], 10, 32)
	if err != nil {
		t.Fatal(err)
	}
	// The kind and a time, then xmin, its epoch, and the same two for the catalog.
	feedback := append(binary.BigEndian.AppendUint32(append([]byte{'h'}, make([]byte, 8)...), uint32(xmin)), make([]byte, 12)...)
	conn.Frontend().Send(&pgproto3.Query{String: "START_REPLICATION " + slot + " PHYSICAL " + now[0]})
	conn.Frontend().Send(&pgproto3.CopyData{Data: feedback})
	if err := conn.Frontend().Flush(); err != nil {
		t.Fatal(err)
	}
}

func TestOldSnapshots(t *testing.T) {
	t.Parallel()
	owner, viewer := ownServer(t)
	atOnce := Options{SnapshotAge: time.Nanosecond}
	expect(t, examine(t, owner, atOnce, OldSnapshot))

	reader := plantest.Hold(t, owner, "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
	pid := plantest.Strings(t, reader, "SELECT pg_backend_pid()::text AS report")[0]
	plantest.Exec(t, owner, "SELECT pg_create_physical_replication_slot('spare', true)")
	standBy(t, owner, "")
	standBy(t, owner, "SLOT spare")
	plantest.Await(t, owner, "SELECT 'held' FROM pg_stat_replication AS r, pg_replication_slots AS s WHERE r.backend_xmin IS NOT NULL AND s.xmin IS NOT NULL")
	plantest.Exec(t, owner, "SELECT pg_current_xact_id()")
	plantest.Exec(t, owner, "BEGIN; INSERT INTO queue.job VALUES (1); PREPARE TRANSACTION 'it''s'")
	expect(t, examine(t, owner, Options{}, OldSnapshot))
	expect(t, examine(t, viewer, Options{}, OldSnapshot))

	pastFigures(t, owner, "1 hour")
	found := examine(t, owner, atOnce, OldSnapshot)
	expect(t, found, "harms=true", "backend "+pid+" holds", "idle in transaction", "AS report", "pg_terminate_backend("+pid+")")
	expect(t, found, "ROLLBACK PREPARED 'it''s'")
	expect(t, found, "replication slot 'spare'", "pg_drop_replication_slot('spare')")
	expect(t, found, "the standby at", "application replica", "hot_standby_feedback")
	if len(found) != 4 {
		t.Errorf("want 4 holders, got %q", found)
	}
	found = examine(t, viewer, Options{}, OldSnapshot)
	expect(t, found, "backend "+pid+" holds", "cannot see its query", "pg_read_all_stats")
	expect(t, found, "replication slot 'spare'")
	expect(t, found, "the standby at")
}

func TestVacuum(t *testing.T) {
	t.Parallel()
	owner, viewer := ownServer(t)
	expect(t, examine(t, viewer, Options{}, Vacuum))
	plantest.Exec(t, owner, "ALTER TABLE queue.job SET (autovacuum_enabled = off)")
	expect(t, examine(t, viewer, Options{}, Vacuum), "harms=false", "ALTER TABLE queue.job RESET")
	plantest.Exec(t, owner, "ALTER TABLE queue.job RESET (autovacuum_enabled); INSERT INTO queue.job SELECT generate_series(1, 60000); DELETE FROM queue.job")
	owner.Reset() // a backend reports its counts as it ends
	plantest.Await(t, owner, "SELECT 'counted' FROM pg_stat_user_tables WHERE relname = 'job' AND n_dead_tup > 0")
	expect(t, examine(t, viewer, Options{}, Vacuum), "~60,000 dead", "never vacuumed", "`VACUUM queue.job`")

	plantest.Hold(t, owner, "SELECT pg_current_xact_id()")
	expect(t, examine(t, owner, Options{SnapshotAge: time.Nanosecond}, Vacuum), "harms=true", "An old snapshot")

	plantest.Exec(t, owner, "ALTER SYSTEM SET autovacuum = off")
	plantest.Exec(t, owner, "SELECT pg_reload_conf()")
	plantest.Await(t, owner, "SELECT 'off' WHERE NOT current_setting('autovacuum')::boolean")
	viewer.Reset()
	expect(t, examine(t, viewer, Options{}, Vacuum), "harms=true", "autovacuum or track_counts off")

	plantest.Exec(t, owner, "REVOKE SELECT ON queue.line FROM viewer")
	expect(t, examine(t, viewer, Options{}, Unchecked), "harms=false", "queue.line", "qgen grants --viewer")
}

func TestALongVacuumIsNoOldSnapshot(t *testing.T) {
	t.Parallel()
	owner, _ := ownServer(t)
	pgtest.SlowVacuum(t, owner)
	plantest.Await(t, owner, pgtest.Vacuuming)
	expect(t, examine(t, owner, Options{SnapshotAge: time.Nanosecond}, OldSnapshot))
}
