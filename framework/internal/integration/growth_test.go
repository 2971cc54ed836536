package integration

import (
	"context"
	"fmt"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/ablation"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// fillUnseen is fill by way of insertUnseen.
func (r *rig) fillUnseen(n int) (buffers int) {
	r.Helper()
	return r.insertUnseen(fmt.Sprintf("INSERT INTO queue.plain (n, q_due_at, q_enqueued_at) SELECT generate_series(1, %d), now(), now()", n))
}

// insertUnseen inserts on a connection that then closes, which publishes its
// statistics. It returns the buffers that it read, as they are not a worker's.
func (r *rig) insertUnseen(sql string) (buffers int) {
	r.Helper()
	tx := r.begin(sql)
	r.Must(tx.QueryRow(r.Context(), `SELECT sum(pg_stat_get_xact_blocks_fetched(oid)) FROM pg_class
		WHERE relname IN ('plain', 'plain_q_pkey', 'plain_q_due')`).Scan(&buffers))
	r.Must(tx.Conn().PgConn().Exec(r.Context(), "COMMIT").Close())
	r.Must(tx.Conn().Close(r.Context()))
	return buffers
}

// countNoBacklog stores a count that stands, so that no worker adds the buffers of one to those of its receives.
func (r *rig) countNoBacklog() {
	r.Exec("INSERT INTO qgen.backlog (namespace, at, until) VALUES ('queue', now(), now() + interval '5 minutes')")
}

// plainBuffers is the buffers read, once the statistics show both the producer's work and the worker's.
func (r *rig) plainBuffers(inserted, deleted int) int {
	r.untilSQL("SELECT n_tup_ins = $1 FROM pg_stat_user_tables WHERE relname = 'plain'", inserted)
	return r.buffers("plain", deleted)
}

func TestBacklogOfAMillionCostsWhatItsBatchesDo(t *testing.T) {
	r := newRig(t)
	const n, slots, backlog = 200, 20, 1_000_000
	r.Exec("ALTER TABLE queue.plain SET (autovacuum_enabled = off), SET UNLOGGED; ANALYZE queue.plain")
	r.countNoBacklog()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var done atomic.Int64
	grown := make(chan bool)
	pool := pgtest.Connect(t, r.direct, withSetting("application_name", "worker"))
	worker := build(r, pool, holding(slots), func(context.Context, *framework.Job[gen.Plain]) error {
		// With every slot taken it does not poll, which would read past the rows not yet committed.
		call := done.Add(1)
		if call > n-slots {
			select {
			case <-grown:
			case <-ctx.Done():
			}
		}
		if call == 2*n {
			cancel()
		}
		return nil
	})
	result := make(chan error, 1)
	go func() { result <- worker.Run(ctx) }()
	filling := r.fillUnseen(n)
	r.Until("the statements to have run on a small table", func() bool { return done.Load() == n })
	prepared := scalar[time.Time](r, "SELECT now()") // plans last as long as their connections
	filling += r.fillUnseen(backlog)
	r.expect("true", `SELECT count(*) > 0 FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'worker'
		AND query NOT LIKE 'LISTEN%' AND backend_start < $1`, prepared)
	close(grown)
	r.Must(await(r, result))

	read := r.plainBuffers(n+backlog, int(done.Load())) - filling
	pages := scalar[int](r, "SELECT pg_relation_size('queue.plain') / 8192")
	t.Logf("%d buffers for %d messages, in a table of %d pages", read, done.Load(), pages)
	if read > 30*int(done.Load()) || read >= pages {
		t.Error("that is more than their batches need")
	}
}

const round = 1000

// drainRound enqueues a round of messages and has a worker take them all.
func (r *rig) drainRound(off ablation.Off) (filling int) {
	filling = r.fillUnseen(round)
	handle, drained := counted[gen.Plain](round)
	stop := r.runWithout(off, build(r, pgtest.Connect(r, r.direct), holding(10), handle))
	await(r, drained)
	r.Must(stop())
	return filling
}

const oldSnapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1"

func TestCostStaysFlatAsASnapshotAges(t *testing.T) {
	withAndWithout(t, ablation.Off{Anchor: true}, func(r *rig, off ablation.Off) (bool, string) {
		const rounds = 5
		r.Exec("ALTER TABLE queue.plain SET (autovacuum_enabled = off)")
		r.countNoBacklog()
		r.begin(oldSnapshot)
		var costs []int
		for before := 0; len(costs) < rounds; {
			before += r.drainRound(off)
			after := r.plainBuffers(round*(len(costs)+1), round*(len(costs)+1))
			costs, before = append(costs, after-before), after
		}
		return costs[rounds-1] < costs[0]*3/2, fmt.Sprintf("rounds of %d messages read %d buffers", round, costs)
	})
}

func TestSpaceIsReusedOnceASnapshotIsReleased(t *testing.T) {
	r := newRig(t)
	r.Exec("ALTER TABLE queue.plain SET (autovacuum_enabled = off)")
	size := func() int { return scalar[int](r, "SELECT pg_relation_size('queue.plain')") }
	snapshot := r.begin(oldSnapshot)
	r.drainRound(ablation.Off{})
	one := size()
	for range 2 {
		r.Exec("VACUUM queue.plain")
		r.drainRound(ablation.Off{})
	}
	bloated := size()
	if bloated < 2*one {
		t.Fatalf("under the snapshot the table grew only from %d bytes to %d", one, bloated)
	}

	r.Must(snapshot.Rollback(t.Context()))
	for range 4 {
		// A transaction in another database can hold a vacuum back for a moment.
		r.Until("a vacuum to empty every page", func() bool {
			r.Exec("VACUUM queue.plain")
			return scalar[bool](r, "SELECT relallvisible = relpages FROM pg_class WHERE oid = 'queue.plain'::regclass")
		})
		r.drainRound(ablation.Off{})
	}
	if after := size(); after > bloated {
		t.Errorf("after the snapshot the table went on growing, from %d bytes to %d", bloated, after)
	}
}
