package trip

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// errQueued is what every statement returns in the first pass.
var errQueued = errors.New("the statement is queued")

// collector is the first pass over a trip's steps: it queues their statements.
type collector struct{ batch pgx.Batch }

func (c *collector) Exec(_ context.Context, sql string, args ...any) (pgconn.CommandTag, error) {
	c.batch.Queue(sql, args...)
	return pgconn.CommandTag{}, errQueued
}

func (c *collector) Query(_ context.Context, sql string, args ...any) (pgx.Rows, error) {
	c.batch.Queue(sql, args...)
	return nil, errQueued
}

func (c *collector) QueryRow(_ context.Context, sql string, args ...any) pgx.Row {
	c.batch.Queue(sql, args...)
	return queuedRow{}
}

type queuedRow struct{}

func (queuedRow) Scan(...any) error { return errQueued }

// replay is the second pass: it answers the same calls from the batch's results.
type replay struct {
	results pgx.BatchResults
	bytes   int
}

func (r *replay) Exec(context.Context, string, ...any) (pgconn.CommandTag, error) {
	return r.results.Exec()
}

func (r *replay) Query(context.Context, string, ...any) (pgx.Rows, error) {
	rows, err := r.results.Query()
	return countedRows{rows, &r.bytes}, err
}

func (r *replay) QueryRow(context.Context, string, ...any) pgx.Row { return r.results.QueryRow() }

type countedRows struct {
	pgx.Rows
	bytes *int
}

func (r countedRows) Scan(dest ...any) error {
	for _, value := range r.RawValues() {
		*r.bytes += len(value)
	}
	return r.Rows.Scan(dest...)
}
