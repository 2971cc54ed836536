package statement

import (
	"context"
	"fmt"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/row"
)

// Shape is what decides the statements of a [Table].
type Shape struct {
	Namespace, Name string
	Columns         []string
	Shard           *int32 // nil if the queue has none
	Parks           bool   // it parks the messages of keys that have no room
	Fair, Ordered   bool   // its keys take turns, and the messages of each wait by id
	Levels          bool   // it has q_priority
}

// Table is the statements on one shard's rows that are the same for every queue, and so are not generated.
// The table is m. Those that find rows are shaped for their index as the generated ones are.
type Table struct {
	peek, renew, cancelling, sweep, recheck, states, recall query
	levels                                                  bool
}

// query is a statement whose last parameter is the shard, if there is one.
type query struct {
	sql   string
	shard *int32
}

// speller fills in the text of statements on the rows of the due index for which a further condition holds. What
// it returns takes the number of parameters that a text has, and whether the level follows them.
func speller(s Shape, staged string) func(name string, parameters int, leveled bool, text string) query {
	return func(name string, parameters int, leveled bool, text string) query {
		level, pin := "", ""
		if leveled && s.Levels {
			parameters++
			level = fmt.Sprintf(" AND m.q_priority = $%d::smallint", parameters)
		}
		if s.Shard != nil {
			pin = fmt.Sprintf(" AND m.q_shard = $%d::integer", parameters+1)
		}
		return query{"-- name: " + name + "\n" + strings.NewReplacer(
			"{table}", sqltext.Name(s.Namespace, s.Name)+" AS m", "{pin}", pin, "{unparked}", staged, "{level}", level,
			"{waiting}", row.Waiting+pin+staged+level, "{queued}", row.Queued+pin, "{fence}", row.Fence,
			"{live}", "m.q_id, m.q_due_at, coalesce(m.q_token, 0), m.q_leased_until, "+row.Suspect("$1::integer"),
		).Replace(text), s.Shard}
	}
}

const peekSQL = `SELECT m.q_due_at FROM {table}
WHERE {waiting} AND m.q_due_at > now() AND m.q_due_at <= now() + $1::interval
ORDER BY m.q_due_at
LIMIT 1`

// NewTable spells the statements for a shape.
func NewTable(s Shape) *Table {
	unparked := ""
	if s.Fair {
		unparked = " AND " + row.Drawn
	} else if s.Parks {
		unparked = " AND " + row.Unparked
	}
	spell := speller(s, unparked)
	return &Table{
		levels: s.Levels,
		peek:   spell("Peek", 1, true, peekSQL),
		// A lease with no end has been handed back, and a late renewal must not undo that.
		renew: spell("Renew", 3, false, `WITH q_input AS MATERIALIZED (
    SELECT unnest($1::bigint[]) AS q_id, unnest($2::bigint[]) AS q_token
), q_fenced AS MATERIALIZED (
    SELECT q_row.q_ctid, clock_timestamp() + $3::interval AS q_until
    FROM q_input, LATERAL (
        SELECT m.ctid::tid AS q_ctid FROM {table} WHERE {fence} AND {queued} AND m.q_leased_until IS NOT NULL FOR UPDATE SKIP LOCKED
    ) AS q_row
), q_written AS (
    UPDATE {table} SET q_leased_until = q_fenced.q_until FROM q_fenced WHERE m.ctid = q_fenced.q_ctid{pin} RETURNING m.q_id
)
SELECT q_input.q_id, (SELECT count(*) FROM {table} WHERE {fence} AND {queued}) > 0
FROM q_input
WHERE q_input.q_id NOT IN (SELECT q_written.q_id FROM q_written)`),
		cancelling: spell("Cancelling", 1, false, `SELECT m.q_id FROM {table} WHERE m.q_id = ANY ($1::bigint[]) AND m.q_cancel{pin}`),
		sweep: spell("Sweep", 5, true, `SELECT {live} FROM {table}
WHERE {waiting} AND `+row.Due("$2::timestamptz", "$3::bigint", "$4::timestamptz")+`
ORDER BY m.q_due_at, m.q_id
LIMIT $5::integer`),
		recheck: spell("Recheck", 2, false, `SELECT {live} FROM {table} WHERE m.q_id = ANY ($2::bigint[]) AND {queued}{unparked}`),
		recall: spell("Recall", 1, false, `WITH q_locked AS MATERIALIZED (
    SELECT m.ctid::tid AS q_ctid, clock_timestamp() AS q_now FROM {table}
    WHERE m.q_id = ANY ($1::bigint[]) AND {queued} AND m.q_deferred AND m.q_due_at > statement_timestamp() FOR UPDATE SKIP LOCKED
), q_written AS (
    UPDATE {table} SET q_due_at = q_locked.q_now, q_deferred = false FROM q_locked WHERE m.ctid = q_locked.q_ctid{pin} RETURNING m.q_id
)
SELECT q_id FROM q_written`),
		states: spell("States", 1, false, `SELECT m.q_id, m.q_state::text, m.q_attempt::integer, m.q_due_at > clock_timestamp(),
    coalesce(jsonb_path_query_array(m.q_errors, '$[*] ? (@.error starts with "the lease lapsed: ").attempt') ->> -1, '0')::integer
FROM {table} WHERE m.q_id = ANY ($1::bigint[]){pin}`),
	}
}

// KeepInPlace is a write to a shard that changes no row. From then until its transaction ends, Citus does not finish a move of the shard.
func KeepInPlace(s Shape) func(context.Context, DB) error {
	q := speller(s, "")("KeepInPlace", 0, false, `UPDATE {table} SET q_token = NULL WHERE m.ctid = '(0,0)'{pin}`)
	return func(ctx context.Context, db DB) error {
		_, err := db.Exec(ctx, q.sql, *q.shard)
		return err
	}
}

func collect[T any](ctx context.Context, db DB, q query, read pgx.RowToFunc[T], args ...any) ([]T, error) {
	if q.shard != nil {
		args = append(args, *q.shard)
	}
	rows, err := db.Query(ctx, q.sql, args...)
	if err != nil {
		return nil, err
	}
	return pgx.CollectRows(rows, read)
}

func (t *Table) atLevel(level int16, args ...any) []any {
	if t.levels {
		return append(args, level)
	}
	return args
}

func scanLive(r pgx.CollectableRow) (l Live, err error) {
	err = r.Scan(&l.ID, &l.DueAt, &l.Token, &l.LeasedUntil, &l.Suspect)
	return l, err
}

// Peek gives the time of the next delayed message, if that is soon.
func (t *Table) Peek(ctx context.Context, db DB, a Peek) ([]Due, error) {
	return collect(ctx, db, t.peek, pgx.RowTo[Due], t.atLevel(a.Level, a.Within)...)
}

// Renew extends the leases whose tokens hold and whose rows are not locked, and returns the rest.
func (t *Table) Renew(ctx context.Context, db DB, a Renew) ([]Miss, error) {
	return collect(ctx, db, t.renew, pgx.RowToStructByPos[Miss], a.IDs, a.Tokens, a.Lease)
}

// Cancelling picks those of some leased messages that an operator has cancelled.
func (t *Table) Cancelling(ctx context.Context, db DB, ids []int64) ([]int64, error) {
	return collect(ctx, db, t.cancelling, pgx.RowTo[int64], ids)
}

// Sweep lists the queued rows of a span, in order.
func (t *Table) Sweep(ctx context.Context, db DB, a Sweep) ([]Live, error) {
	return collect(ctx, db, t.sweep, scanLive, t.atLevel(a.Level, a.MaxAttempts, a.FromDue, a.FromID, a.Until, a.Limit)...)
}

// Recheck lists those of some rows that are still queued.
func (t *Table) Recheck(ctx context.Context, db DB, a Recheck) ([]Live, error) {
	return collect(ctx, db, t.recheck, scanLive, a.MaxAttempts, a.IDs)
}

// Recall makes due those of some messages that a worker has put off, and returns their ids. It is for a table with q_deferred.
func (t *Table) Recall(ctx context.Context, db DB, ids []int64) ([]int64, error) {
	return collect(ctx, db, t.recall, pgx.RowTo[int64], ids)
}

// Standing is where a message stands. Its zero value is that of one which has no row.
type Standing struct {
	ID      int64
	State   string // its q_state
	Attempt int
	Delayed bool
	Lapsed  int // the last attempt whose lease was taken back, or zero
}

// StandingByID indexes what [Table.States] returned.
func StandingByID(rows []Standing) map[int64]Standing {
	byID := make(map[int64]Standing, len(rows))
	for _, row := range rows {
		byID[row.ID] = row
	}
	return byID
}

// States reads the states of messages.
func (t *Table) States(ctx context.Context, db DB, ids []int64) ([]Standing, error) {
	return collect(ctx, db, t.states, pgx.RowToStructByPos[Standing], ids)
}
