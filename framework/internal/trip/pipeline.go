package trip

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// Pipeline runs steps in one round trip, in whatever transaction conn is in.
func Pipeline(ctx context.Context, conn *pgx.Conn, steps ...Step) error {
	batch, err := collect(ctx, steps, 0)
	if err != nil {
		return err
	}
	return replayBatch(ctx, conn, batch, steps)
}

func collect(ctx context.Context, steps []Step, edition int32) (*pgx.Batch, error) {
	var first collector
	for _, step := range steps {
		if err := step(ctx, &first); !errors.Is(err, errQueued) {
			return nil, fmt.Errorf("a step ran no statement: %w", err)
		}
	}
	for i := 0; edition > 0 && i < first.batch.Len(); i++ {
		first.batch.QueuedQueries[i].SQL += fmt.Sprint("\n-- edition ", edition)
	}
	return &first.batch, nil
}

func replayBatch(ctx context.Context, conn *pgx.Conn, batch *pgx.Batch, steps []Step) error {
	second := replay{conn.SendBatch(ctx, batch)}
	for _, step := range steps {
		if err := step(ctx, second); err != nil {
			_ = second.results.Close()
			return err
		}
	}
	return second.results.Close()
}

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
type replay struct{ results pgx.BatchResults }

func (r replay) Exec(context.Context, string, ...any) (pgconn.CommandTag, error) {
	return r.results.Exec()
}

func (r replay) Query(context.Context, string, ...any) (pgx.Rows, error) { return r.results.Query() }

func (r replay) QueryRow(context.Context, string, ...any) pgx.Row { return r.results.QueryRow() }
