package fromriver_test

import (
	"context"
	"log/slog"
	"os"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/fromriver"
	"github.com/qgen-go/qgen/framework/queuetest"
	"github.com/qgen-go/qgen/internal/testing/bridgetest"
	"github.com/qgen-go/qgen/internal/testing/fixture/river/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestMain(m *testing.M) {
	if url := os.Getenv(moverVariable); url != "" {
		beMover(url)
	}
	os.Exit(pgtest.Main(m))
}

var silent = slog.New(slog.DiscardHandler)

// rig is a database with the fixture's queues and River's tables.
type rig struct {
	*testing.T
	pool  *pgxpool.Pool
	river *river.Client[pgx.Tx] // inserts only
}

func newRig(t *testing.T) *rig { return newRigIn(t, "") }

func newRigIn(t *testing.T, schema string) *rig {
	t.Parallel()
	r := &rig{T: t, pool: queuetest.Database(t, gen.Migrate)}
	if schema != "" { // an old River cannot quote a schema's name
		r.sql("CREATE SCHEMA plain")
		bridgetest.MigrateRiver(t, r.pool, "plain")
		r.sql("ALTER SCHEMA plain RENAME TO " + pgx.Identifier{schema}.Sanitize())
		return r
	}
	bridgetest.MigrateRiver(t, r.pool, "")
	r.river = must(river.NewClient(riverpgxv5.New(r.pool), &river.Config{Logger: silent}))
	return r
}

func must[V any](v V, err error) V {
	if err != nil {
		panic(err)
	}
	return v
}

func (r *rig) sql(sql string) { r.Helper(); plantest.Exec(r, r.pool, sql) }

func (r *rig) expect(query string, rows ...string) {
	r.Helper()
	plantest.Expect(r, r.pool, query, rows...)
}

func (r *rig) insert(args river.JobArgs, opts *river.InsertOpts) int64 {
	return must(r.river.Insert(r.Context(), args, opts)).Job.ID
}

func (r *rig) move(config fromriver.MoveConfig) []fromriver.Report {
	r.Helper()
	report, err := fromriver.Move(r.Context(), r.pool, config)
	if err != nil {
		r.Fatal(err)
	}
	return report
}

func (r *rig) worker(queue string, handlers gen.Handlers) *framework.Worker {
	return must(gen.NewWorker(r.pool, handlers, framework.Config{Queues: []string{queue}, Logger: silent}))
}

func (r *rig) drain(queue string, handlers gen.Handlers) {
	r.Helper()
	queuetest.Drain(r, r.worker(queue, handlers))
}

func adapt[M any, T river.JobArgs](work func(context.Context, *river.Job[T]) error) func(context.Context, *framework.Job[M]) error {
	return fromriver.Handler[M](river.WorkFunc(work))
}
