package statement

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/stage"
)

// Unreadable is the statements that deal with a message which no lease can return.
type Unreadable struct {
	Shape
	Replaces   bool // it has q_replaced
	AtMostOnce bool // it has q_claimed
}

func (u Unreadable) table() string { return sqltext.Name(u.Namespace, u.Name) + " AS m" }

func (u Unreadable) pin() string {
	if u.Shard == nil {
		return ""
	}
	return fmt.Sprint(" AND m.q_shard = ", *u.Shard)
}

// Sized is a message, and the bytes of its columns as text.
type Sized struct {
	ID    int64
	Bytes int
}

// Sizes measures messages. It fails, as a lease would, for text that cannot be converted.
func (u Unreadable) Sizes(ctx context.Context, db DB, ids []int64) ([]Sized, error) {
	size := "0::bigint"
	for _, column := range u.Columns {
		size += " + coalesce(octet_length(convert_to(m." + sqltext.Name(column) + "::text, pg_client_encoding())), 0)"
	}
	sql := fmt.Sprintf("SELECT m.q_id, %s FROM %s WHERE m.q_id = ANY ($1::bigint[])%s", size, u.table(), u.pin())
	return collect(ctx, db, query{sql: sql}, pgx.RowToStructByPos[Sized], ids)
}

// free is the condition for the row that a sweep saw, if it has no lease and has not been replaced since.
func (u Unreadable) free() string {
	return "m.q_id = $1::bigint AND m.q_due_at = $2::timestamptz AND m.q_token IS NULL AND m.q_finished_at IS NULL" + u.pin()
}

// Seizure leases one message as a sweep saw it, without reading it.
type Seizure struct {
	Live
	Lease time.Duration
}

// Seize leases a message with the seizure's token, and returns its id unless it was taken or its key has not admitted it.
func (u Unreadable) Seize(ctx context.Context, db DB, s Seizure) ([]int64, error) {
	var marks, admitted string
	if u.Replaces {
		marks += ", q_replaced = false"
	}
	if u.AtMostOnce {
		marks += ", q_claimed = false"
	}
	if u.Parks || u.Fair {
		admitted = " AND m.q_stage = " + stage.Admitted
	}
	sql := fmt.Sprintf("UPDATE %s SET q_token = $3::bigint, q_leased_until = now() + $4::interval, q_attempt = m.q_attempt + 1%s WHERE %s%s RETURNING m.q_id",
		u.table(), marks, u.free(), admitted)
	return collect(ctx, db, query{sql: sql}, pgx.RowTo[int64], s.ID, s.DueAt, s.Token, s.Lease)
}

// Park has a new message wait for its key's turn. Promotion admits it without reading it.
func (u Unreadable) Park(ctx context.Context, db DB, row Live) ([]int64, error) {
	sql := fmt.Sprintf("UPDATE %s SET q_stage = %s WHERE %s AND m.q_stage = %s RETURNING m.q_id", u.table(), stage.Parked, u.free(), stage.New)
	return collect(ctx, db, query{sql: sql}, pgx.RowTo[int64], row.ID, row.DueAt)
}
