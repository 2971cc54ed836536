package queuetest

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/engine/chores/schedule"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/cronspec"
)

//go:embed clock.sql
var clockSQL string

// Now returns the time on the clock of a [Database].
//
// That clock is the real one until the first call of Now, [Advance] or [Drain].
// From then on it stands still, and only Advance moves it, so that no result
// depends on how fast the test runs. The queues go by it, and so does now() in the
// application's SQL. Go's time.Now and SQL's CURRENT_TIMESTAMP do not.
func Now(t testing.TB, pool *pgxpool.Pool) time.Time {
	t.Helper()
	return advance(t, pool, 0)
}

// Advance moves the clock of a [Database] forward by d; see [Now]. It runs
// nothing. The next [Drain] handles the delays and retries that have come due,
// fires each instant that a schedule has passed, and applies expire_after and retain.
// No instant counts as missed, whatever the schedule does about those.
func Advance(t testing.TB, pool *pgxpool.Pool, d time.Duration) {
	t.Helper()
	if d < 0 {
		t.Fatalf("queuetest: cannot advance by %s, as the clock only moves forward; count from queuetest.Now, not from time.Now", d)
	}
	advance(t, pool, d)
}

func advance(t testing.TB, pool *pgxpool.Pool, d time.Duration) (now time.Time) {
	t.Helper()
	conn := connect(t, pool)
	defer conn.Close(t.Context())
	_, err := stopClock(t.Context(), conn)
	check(t, err)
	check(t, conn.QueryRow(t.Context(), "UPDATE queuetest.clock SET stopped_at = stopped_at + $1::interval RETURNING stopped_at", d).Scan(&now))
	return now
}

// connect opens a connection beside the pool, all of which the test may be using.
func connect(t testing.TB, pool *pgxpool.Pool) *pgx.Conn {
	t.Helper()
	conn, err := pgx.ConnectConfig(t.Context(), pool.Config().ConnConfig)
	check(t, err)
	return conn
}

// installClock gives a new database its clock, and makes sure that config sees it.
func installClock(ctx context.Context, config *pgx.ConnConfig) error {
	conn, err := pgx.ConnectConfig(ctx, config)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, clockSQL); err != nil {
		return fmt.Errorf("install the clock: %w", err)
	}
	// What the URL sets wins over the database's setting.
	if params := config.RuntimeParams; params["search_path"]+params["options"] != "" {
		var path string
		err = conn.QueryRow(ctx, "SHOW search_path").Scan(&path)
		params["search_path"] = path
	}
	return err
}

// stopClock stops the clock if it runs, and returns the database's queues. It
// begins their declared schedules, as a worker would have before any time passed.
func stopClock(ctx context.Context, conn *pgx.Conn) (queues []*admin.Queue, err error) {
	var ours bool
	if err := conn.QueryRow(ctx, "SELECT to_regprocedure('now()') = to_regprocedure('queuetest.now()') IS TRUE").Scan(&ours); err != nil {
		return nil, err
	}
	if !ours {
		return nil, errors.New("the pool does not see a test clock; use the pool that queuetest.Database returns, and leave its search_path as it is")
	}
	if _, err := conn.Exec(ctx, "UPDATE queuetest.clock SET stopped_at = pg_catalog.clock_timestamp() WHERE stopped_at IS NULL"); err != nil {
		return nil, err
	}
	if queues, err = admin.Queues(ctx, txn.Pgx{Beginner: conn}); err != nil {
		return nil, err
	}
	for _, q := range queues {
		if !q.Has("cron") {
			continue
		}
		declared := schedule.Runner{Namespace: q.Namespace, Name: q.Name, Version: q.Version, Cron: q.Options["cron"], TimeZone: q.Options["time_zone"]}
		if declared.Missed, err = cronspec.ParseMissed(cmp.Or(q.Options["missed"], cronspec.Once.String())); err == nil {
			err = pgx.BeginFunc(ctx, conn, func(tx pgx.Tx) error { return declared.Declare(ctx, tx) })
		}
		if err != nil {
			return nil, fmt.Errorf("begin the schedule of %s: %w", q.Table(), err)
		}
	}
	return queues, nil
}
