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

// purge does as an operator would with old failures, and keeps their states for the verdict.
// Rows that stay far apart would each keep a page of the index.
func (r *run) purge(ctx context.Context) error {
	const every = 20 // faults
	if len(r.faults)%every != 0 {
		return nil
	}
	return direct(ctx, r.cluster.primary, func(conn *pgx.Conn) (err error) {
		for q := range history.Queues {
			err = errors.Join(err, readStates(ctx, conn, r.purged, fmt.Sprintf(`DELETE FROM queue.%s
				WHERE q_state IN ('dead', 'unknown', 'cancelled') AND q_finished_at < now() - interval '1 minute' RETURNING %d, n, q_state::text`, q, q)))
		}
		return err
	})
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

// measure samples what must stay flat.
func (r *run) measure(ctx context.Context) error {
	var connections, megabytes float64
	err := direct(ctx, r.cluster.primary, func(conn *pgx.Conn) error {
		return conn.QueryRow(ctx, `SELECT (SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend'),
				sum(mb), array_to_string((array_agg(relname || ' ' || round(mb, 1) ORDER BY mb DESC))[:4], ', ')
			FROM pg_class, LATERAL (SELECT pg_total_relation_size(oid) / 1e6 AS mb) AS size
			WHERE relkind = 'r' AND relnamespace IN ('queue'::regnamespace, 'qgen'::regnamespace)`).Scan(&connections, &megabytes, &r.largest)
	})
	names := [...]string{"the oldest worker's MB", "connections", "the tables' MB"}
	for i, value := range [...]float64{r.fleet.workers[0].megabytes(), connections, megabytes} {
		r.gauges[i] = verdict.Gauge{Name: names[i], Samples: append(r.gauges[i].Samples, value)}
	}
	return err
}

// finish lets the queues drain, stops the workers, and collects the evidence but for the history. What has not drained is part of it.
func (r *run) finish(ctx context.Context) (verdict.Evidence, error) {
	e := verdict.Evidence{Faults: r.faults, Rows: r.purged, Effects: map[int64]int{}}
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
		if err := readStates(ctx, conn, e.Rows, unfinished()); err != nil {
			return err
		}
		rows, _ := conn.Query(ctx, "SELECT n FROM public.effects")
		effects, err := pgx.CollectRows(rows, pgx.RowTo[int64])
		for _, n := range effects {
			e.Effects[n]++
		}
		return errors.Join(err, collectSagas(ctx, conn, &e))
	})
}
