package statement

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/row"
)

// Draw asks some keys of a fair queue in turn for their first messages, until it has Limit.
type Draw struct {
	Level int16 // of priority, from 1
	Keys  []int64
	// For each key: how many to take, and from where in its line.
	Counts   []int32
	FromDues []pgtype.Timestamptz
	FromIDs  []int64
	// For each key that has a limit: what that is, and a time before which none of its admitted messages is due.
	// Those times are not used if the clock is behind Expected, as it has then gone back.
	PerKeys  []int32
	Floors   []pgtype.Timestamptz
	Expected pgtype.Timestamptz

	Limit int32
	Token int64
	Lease time.Duration
}

// Drawn is what a draw says of a message beyond what a lease does.
type Drawn struct {
	Nth    int32        // of its key among those asked, from 1
	WasDue anchor.Stamp // before it was admitted
	Floor  anchor.Stamp // for the next draw from its key
}

// NewDrawn converts the columns of a draw.
func NewDrawn(nth int32, wasDue, floor pgtype.Timestamptz) Drawn {
	return Drawn{nth, Stamp(wasDue), Stamp(floor)}
}

// Lines is the statements that find the keys with messages in one shard of a fair queue.
type Lines struct {
	peek, arrivals, census, writers query
	table                           Table
}

// NewLines spells the statements for a shape.
func NewLines(s Shape) *Lines {
	order := "m.q_key, m.q_due_at, m.q_id"
	if s.Ordered {
		order = "m.q_key, m.q_id + 0"
	}
	spell := speller(s, " AND "+row.Undrawn)
	first := func(after string) string {
		return `SELECT m.q_key, m.q_due_at, m.q_id FROM {table}
        WHERE ` + row.InLine + ` AND {queued}{level} AND m.q_key ` + after + ` AND m.q_due_at >= $2::timestamptz AND m.q_due_at <= statement_timestamp()
        ORDER BY ` + order + ` LIMIT 1`
	}
	return &Lines{
		table: Table{levels: s.Levels},
		peek:  spell("PeekLines", 1, true, peekSQL),
		arrivals: spell("Arrivals", 4, true, `SELECT m.q_key, min(m.q_due_at), min(m.q_id), max(m.q_due_at), count(*) FROM (
    SELECT m.q_key, m.q_due_at, m.q_id FROM {table}
    WHERE {waiting} AND `+row.Due("$1::timestamptz", "$2::bigint", "$3::timestamptz")+`
    ORDER BY m.q_due_at, m.q_id
    LIMIT $4::integer
) AS m GROUP BY m.q_key ORDER BY 2, 3`),
		census: spell("Census", 3, true, `WITH RECURSIVE q_heads AS (
    (`+first(">= $1::bigint")+`)
    UNION ALL
    SELECT q_next.* FROM q_heads, LATERAL (`+first("> q_heads.q_key")+`) AS q_next
)
SELECT q_key, q_due_at, q_id FROM q_heads LIMIT $3::integer`),
		// Whoever takes an id keeps a lock on the sequence until its transaction ends, also while that has written nothing.
		writers: query{sql: "-- name: Writers\n" + strings.TrimSpace(fmt.Sprintf(`
SELECT CASE WHEN l.pid IS NULL THEN '' ELSE l.pid || ' ' || l.virtualtransaction END FROM pg_catalog.pg_locks AS l
WHERE l.relation = (SELECT pg_get_serial_sequence(%s, 'q_id')::regclass) AND l.mode = 'RowExclusiveLock'
  AND l.database = (SELECT d.oid FROM pg_catalog.pg_database AS d WHERE d.datname = current_database())`, sqltext.String(sqltext.Name(s.Namespace, s.Name))))},
	}
}

// Head is the place in a key's line from which there are messages.
type Head struct {
	Key int64
	Due pgtype.Timestamptz
	ID  int64
}

// Arrival is the messages of one key in a span.
type Arrival struct {
	Head
	Last  pgtype.Timestamptz
	Count int
}

// Census asks for the keys from From on that have a message which fell due at Since or later.
type Census struct {
	Level int16
	From  int64
	Since pgtype.Timestamptz
	Limit int32
}

// Peek gives the time of the next delayed message, if that is soon.
func (l *Lines) Peek(ctx context.Context, db DB, a Peek) ([]Due, error) {
	return collect(ctx, db, l.peek, pgx.RowTo[Due], l.table.atLevel(a.Level, a.Within)...)
}

// Arrivals sums up by key the first messages that fell due in a span, of those that wait for a turn.
func (l *Lines) Arrivals(ctx context.Context, db DB, a Sweep) ([]Arrival, error) {
	return collect(ctx, db, l.arrivals, func(r pgx.CollectableRow) (a Arrival, err error) {
		err = r.Scan(&a.Key, &a.Due, &a.ID, &a.Last, &a.Count)
		return a, err
	}, l.table.atLevel(a.Level, a.FromDue, a.FromID, a.Until, a.Limit)...)
}

// Census lists keys in order, with one step through the index for each.
func (l *Lines) Census(ctx context.Context, db DB, a Census) ([]Head, error) {
	return collect(ctx, db, l.census, func(r pgx.CollectableRow) (h Head, err error) {
		err = r.Scan(&h.Key, &h.Due, &h.ID)
		return h, err
	}, l.table.atLevel(a.Level, a.From, a.Since, a.Limit)...)
}

// Writers names the open transactions that have taken an id for a message. One that is prepared has lost its name.
func (l *Lines) Writers(ctx context.Context, db DB, _ struct{}) ([]string, error) {
	return collect(ctx, db, l.writers, pgx.RowTo[string])
}
