package load_test

import (
	"os"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/admin"
	"github.com/qgen-go/qgen/internal/load"
	"github.com/qgen-go/qgen/internal/migrate"
	"github.com/qgen-go/qgen/internal/pgtest"
	"github.com/qgen-go/qgen/internal/txn"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// rig is a database with the runtime's test queues.
type rig struct {
	*testing.T
	url  string
	pool *pgxpool.Pool
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{T: t, url: pgtest.URL(t)}
	r.pool = pgtest.Connect(t, r.url)
	r.must(migrate.Up(t.Context(), r.pool, "queue", os.DirFS("../../framework/internal/fixture/gen/migrations"), migrate.Options{}))
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) exec(sql string) {
	r.Helper()
	_, err := r.pool.Exec(r.Context(), sql)
	r.must(err)
}

func (r *rig) read(queue, data string, d load.Dialect) (*load.Batch, error) {
	r.Helper()
	q, err := admin.Open(r.Context(), txn.Pgx{Beginner: r.pool}, "queue", queue)
	r.must(err)
	batch, err := load.Read(r.Context(), q, load.Input{Name: "in", Data: strings.NewReader(data), Dialect: d})
	if err == nil {
		r.Cleanup(batch.Close)
	}
	return batch, err
}

func (r *rig) load(queue, data string, d load.Dialect, o load.Options) (load.Result, error) {
	r.Helper()
	batch, err := r.read(queue, data, d)
	if err != nil {
		return load.Result{}, err
	}
	if o.Priority == 0 {
		o.Priority = 1
	}
	return batch.Enqueue(r.Context(), r.pool, o)
}

func (r *rig) enqueue(queue, data string) load.Result {
	r.Helper()
	result, err := r.load(queue, data, load.Dialect{}, load.Options{})
	r.must(err)
	return result
}

func (r *rig) expect(want, sql string) {
	r.Helper()
	var got string
	r.must(r.pool.QueryRow(r.Context(), "SELECT coalesce(("+sql+")::text, 'NULL')").Scan(&got))
	if got != want {
		r.Errorf("%s\n got %q\nwant %q", sql, got, want)
	}
}

func (r *rig) expectError(err error, parts ...string) {
	r.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			r.Errorf("expected an error with %q, got: %v", part, err)
		}
	}
}
