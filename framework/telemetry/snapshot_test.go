package telemetry_test

import (
	"testing"

	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestSnapshotLagRisesUnderTrafficAndFallsOnRelease(t *testing.T) {
	r := newRig(t)
	const traffic = 200
	worker := r.worker("traced", gen.Handlers{Traced: traced(succeed)})
	r.run(worker)
	// A reading is kept for a while, so each look takes a new observer.
	look := func() (lag, age float64) {
		defer r.observe(worker, r.Pool)()
		r.Until("a reading", func() bool { return r.value("qgen.database.snapshot.lag") >= 0 })
		return r.value("qgen.database.snapshot.lag"), r.value("qgen.database.snapshot.age")
	}
	tx, err := r.Pool.Begin(t.Context())
	r.Must(err)
	defer tx.Rollback(t.Context()) //nolint:errcheck // it only holds a snapshot
	_, err = tx.Exec(t.Context(), "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	r.Must(err)
	for n := range int64(traffic) {
		_, err := r.client.Traced.Enqueue(t.Context(), gen.TracedParams{N: n})
		r.Must(err)
	}
	var held float64
	r.Must(tx.QueryRow(t.Context(), "SELECT extract(epoch FROM clock_timestamp() - now())::float8").Scan(&held))
	if lag, age := look(); lag < traffic || age < held {
		t.Errorf("after %d transactions and %g s, the lag is %g and the age %g s", traffic, held, lag, age)
	}

	r.Must(tx.Rollback(t.Context()))
	r.Until("the lag to fall", func() bool {
		lag, _ := look()
		return lag < traffic
	})
}

func TestALongVacuumIsNoOldSnapshot(t *testing.T) {
	r := newRig(t)
	pgtest.SlowVacuum(t, r.Pool)
	plantest.Await(t, r.Pool, pgtest.Vacuuming)
	var lasted float64
	r.Must(r.Pool.QueryRow(t.Context(), `SELECT extract(epoch FROM now() - max(xact_start))::float8
		FROM pg_stat_activity WHERE datname = current_database() AND query LIKE 'VACUUM%'`).Scan(&lasted))
	defer r.observe(r.worker("traced", gen.Handlers{Traced: traced(succeed)}), r.Pool)()
	r.Until("a reading", func() bool { return r.value("qgen.database.snapshot.age") >= 0 })
	if age := r.value("qgen.database.snapshot.age"); age >= lasted {
		t.Errorf("%g s into a vacuum, the oldest snapshot is %g s old", lasted, age)
	}
}
