package load_test

import (
	"os"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/load"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/testing/fixture/migrated"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// rig is a database with the runtime's test queues.
type rig struct {
	pgtest.Rig
	url string
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	url := migrated.URL(t)
	return &rig{Rig: pgtest.NewRig(t, url), url: url}
}

func (r *rig) read(queue, data string, d load.Dialect) (*load.Batch, error) {
	r.Helper()
	q, err := admin.Open(r.Context(), txn.Pgx{Beginner: r.Pool}, "queue", queue)
	r.Must(err)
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
	return batch.Enqueue(r.Context(), r.Pool, o)
}

func (r *rig) enqueue(queue, data string) load.Result {
	r.Helper()
	result, err := r.load(queue, data, load.Dialect{}, load.Options{})
	r.Must(err)
	return result
}

func (r *rig) expect(want, sql string) {
	r.Helper()
	var got string
	r.Must(r.Pool.QueryRow(r.Context(), "SELECT coalesce(("+sql+")::text, 'NULL')").Scan(&got))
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
