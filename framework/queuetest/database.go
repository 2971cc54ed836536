package queuetest

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// Database makes a database for one test, runs the steps on it in their order,
// and drops it when the test ends. The generated Migrate is such a step.
//
// The database is on the server of DATABASE_URL, beside the one that the URL
// names. Without that variable it is on a private server, which starts with the
// first call and ends with the test process, even one that is killed.
func Database(t testing.TB, steps ...func(context.Context, *pgxpool.Pool) error) *pgxpool.Pool {
	t.Helper()
	url, drop, err := pgtest.Create()
	check(t, err)
	t.Cleanup(func() {
		if err := drop(); err != nil {
			t.Errorf("queuetest: %v", err)
		}
	})
	config, err := pgxpool.ParseConfig(url)
	check(t, err)
	check(t, installClock(t.Context(), config.ConnConfig))
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(t.Context()), config)
	check(t, err)
	t.Cleanup(func() {
		if pool.Stat().AcquiredConns() > 0 {
			go pool.Close() // it would wait for ever for a transaction that the test left open
		} else {
			pool.Close()
		}
	})
	for i, step := range steps {
		if err := step(t.Context(), pool); err != nil {
			t.Fatalf("queuetest: step %d of setting up the database: %v", i+1, err)
		}
		pool.Reset() // a dump, for one, leaves its session with no search_path
	}
	return pool
}

// SQL returns a step for [Database] that runs statements, such as the
// application's schema.
func SQL(statements string) func(context.Context, *pgxpool.Pool) error {
	return func(ctx context.Context, pool *pgxpool.Pool) error {
		_, err := pool.Exec(ctx, statements)
		return err
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("queuetest: %v", err)
	}
}
