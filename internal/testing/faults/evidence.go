//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"syscall"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/testing/faults/history"
	"github.com/qgen-go/qgen/internal/testing/faults/verdict"
)

// unfinished is a query for every row that is not done.
func unfinished() string {
	parts := make([]string, history.Queues)
	for q := range history.Queues {
		parts[q] = fmt.Sprintf("SELECT %d AS queue, n, q_state::text FROM queue.%s WHERE q_state <> 'done'", q, q)
	}
	return strings.Join(parts, " UNION ALL ")
}

func readStates(ctx context.Context, conn *pgx.Conn, states map[verdict.Name]string, sql string) error {
	var name verdict.Name
	var state string
	rows, _ := conn.Query(ctx, sql)
	_, err := pgx.ForEachRow(rows, []any{&name.Queue, &name.N, &state}, func() error {
		states[name] = state
		return nil
	})
	return err
}

// finish lets the queues drain, stops the workers, and collects the evidence but for the history. What has not drained is part of it.
func (r *run) finish(ctx context.Context) (verdict.Evidence, error) {
	e := verdict.Evidence{Faults: r.faults, Rows: r.purged.rows, Runs: r.purged.runs, Effects: map[int64]int{}, Bookings: map[int64]int{}}
	// Citus cannot pass on a subquery that has no columns.
	err := until(ctx, r.cluster.primary, r.Patience, strings.ReplaceAll(
		"SELECT NOT EXISTS (SELECT FROM ("+unfinished()+") AS m WHERE q_state = 'queued') AND NOT EXISTS (SELECT FROM qgen.groups) AND "+sagasSettled+" AND "+errandsSettled, "SELECT FROM", "SELECT 1 FROM"))
	if err != nil && !errors.Is(err, errNever) {
		return e, err
	}
	for _, p := range r.fleet.workers {
		if err := p.end(syscall.SIGTERM); err != nil {
			return e, fmt.Errorf("worker %d did not stop cleanly: %w", p.number, err)
		}
	}
	return e, direct(ctx, r.cluster.primary, func(conn *pgx.Conn) error {
		return errors.Join(
			readStates(ctx, conn, e.Rows, unfinished()), readRuns(ctx, conn, e.Runs, "SELECT "+runColumns+" FROM queue.saga"),
			countRows(ctx, conn, e.Effects, "public.effects"), countRows(ctx, conn, e.Bookings, "public.bookings"))
	})
}

// countRows counts how often a table has each number.
func countRows(ctx context.Context, conn *pgx.Conn, counts map[int64]int, table string) error {
	var n int64
	rows, _ := conn.Query(ctx, "SELECT n FROM "+table)
	_, err := pgx.ForEachRow(rows, []any{&n}, func() error {
		counts[n]++
		return nil
	})
	return err
}
