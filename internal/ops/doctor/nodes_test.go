package doctor

import (
	"testing"
	"time"

	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestEveryNodeOfCitusIsExamined(t *testing.T) {
	cluster := pgtest.Citus(t)
	pool, first, second := pgtest.Connect(t, cluster.Coordinator.URL()), cluster.Nodes[0], cluster.Nodes[1]
	plantest.New(t, project.Native, "CREATE TABLE queue.job (n bigint) WITH (shards = 4);").Migrate(t, pool)
	for _, check := range []Check{Nodes, OldSnapshot, Vacuum} {
		expect(t, examine(t, pool, Options{}, check))
	}

	for serving, phrases := range map[string][]string{
		``:                         {"harms=false", "by 0 of 1 worker", "box, pid 7: through the coordinator", "Config.Nodes"},
		`, "nodes": {"direct": 4}`: {"by 1 of 1 worker", "Nothing needs doing"},
		`, "nodes": {"direct": 2, "unreached": ["far:1: refused"]}`: {"2 of 4 shards through", "cannot use far:1: refused", "Nodes.Address"},
	} {
		report(t, pool, "heard", `{"queue": "job", "version": 1`+serving+`}`)
		expect(t, examine(t, pool, Options{}, Nodes), phrases...)
	}

	held, err := pgtest.Connect(t, first.URL()).Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if _, err := held.Exec(t.Context(), "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 'a report'"); err != nil {
		t.Fatal(err)
	}
	expect(t, examine(t, pool, Options{SnapshotAge: time.Microsecond}, OldSnapshot), "on node "+first.Name(), "a report", "Connect to that node")
	if err := held.Rollback(t.Context()); err != nil {
		t.Fatal(err)
	}

	plantest.Exec(t, pool, "ALTER TABLE queue.job SET (autovacuum_enabled = off)")
	expect(t, examine(t, pool, Options{}, Vacuum), "on node "+second.Name(), "autovacuum is off for its table")

	if err := second.Crash(); err != nil {
		t.Fatal(err)
	}
	expect(t, examine(t, pool, Options{}, Unchecked), "harms=true", "the nodes for old snapshots", "node "+second.Name())
}
