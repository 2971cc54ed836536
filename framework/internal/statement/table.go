package statement

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// Table holds the statements that are rarely run, and need no types of a message's own.
type Table struct {
	Name    string // in SQL
	Columns []string
	Pin     string // continues a condition on m, to keep it to one shard
	Parks   bool   // it has q_stage
}

// Standing is a message's q_state.
type Standing struct {
	ID    int64
	State string
}

// States reads the states of messages.
func (t Table) States(ctx context.Context, db DB, ids []int64) ([]Standing, error) {
	return collect(ctx, db, pgx.RowToStructByPos[Standing],
		fmt.Sprintf("SELECT m.q_id, m.q_state::text FROM %s AS m WHERE m.q_id = ANY ($1::bigint[])%s", t.Name, t.Pin), ids)
}

// Size measures a message's columns as text, if it is there. It fails, as a lease would, for text that cannot be converted.
func (t Table) Size(ctx context.Context, db DB, id int64) ([]int, error) {
	size := "0::bigint"
	for _, column := range t.Columns {
		size += " + coalesce(octet_length(convert_to(m." + sqltext.Name(column) + "::text, pg_client_encoding())), 0)"
	}
	return collect(ctx, db, pgx.RowTo[int], fmt.Sprintf("SELECT %s FROM %s AS m WHERE m.q_id = $1::bigint%s", size, t.Name, t.Pin), id)
}

// Seizure leases one message as a sweep saw it, without reading it.
type Seizure struct {
	Live
	Lease time.Duration
}

// Seize gives the message the seizure's token, and returns its id if it was still free.
// It is admitted whatever its key's line, so that it blocks the key once it is dead.
func (t Table) Seize(ctx context.Context, db DB, s Seizure) ([]int64, error) {
	admit := ""
	if t.Parks {
		admit = ", q_stage = 2"
	}
	return collect(ctx, db, pgx.RowTo[int64], fmt.Sprintf(`UPDATE %s AS m
SET q_token = $3::bigint, q_leased_until = now() + $4::interval, q_attempt = m.q_attempt + 1%s
WHERE m.q_id = $1::bigint AND m.q_due_at = $2::timestamptz AND m.q_token IS NULL AND m.q_finished_at IS NULL%s
RETURNING m.q_id`, t.Name, admit, t.Pin), s.ID, s.DueAt, s.Token, s.Lease)
}

func collect[T any](ctx context.Context, db DB, read pgx.RowToFunc[T], sql string, args ...any) ([]T, error) {
	rows, err := db.Query(ctx, sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, read)
}
