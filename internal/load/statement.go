package load

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/admin"
	"github.com/qgen-go/qgen/internal/sqltext"
	"github.com/qgen-go/qgen/internal/txn"
)

// insert is the statement that adds a chunk as the generated client would. Its
// parameters are the count, the delay, the earliest time, and an array for each column.
type insert struct {
	sql     string
	options Options
}

func newInsert(q *admin.Queue, o Options) insert {
	texts := []string{"generate_series(1, $1::integer) AS q_n"}
	inputs := []string{q.NextID() + " AS q_id"}
	var names []string
	for i, c := range q.Columns {
		name := sqltext.Name(c.Name)
		texts = append(texts, fmt.Sprintf("unnest($%d::text[]) AS %s", i+4, name))
		inputs, names = append(inputs, c.FromText("q_text."+name)+" AS "+name), append(names, name)
	}
	if q.Has("priorities") {
		inputs, names = append(inputs, strconv.Itoa(o.Priority)+" AS q_priority"), append(names, "q_priority")
	}
	inputs = append(inputs, "(SELECT greatest(clock_timestamp() + $2::text::interval, $3::text::timestamptz)) AS q_due_at")
	names = append(names, "q_due_at")
	distinct, conflict := twins(q, names)
	// Ids are drawn in the order of the input, whatever order the rows are written in.
	return insert{options: o, sql: fmt.Sprintf(`
WITH q_input AS MATERIALIZED (
    SELECT %[1]s FROM (SELECT %[2]s) AS q_text
), q_written AS (
    INSERT INTO %[3]s (q_id, %[4]s) SELECT %[5]s q_id, %[4]s FROM q_input %[6]s
    RETURNING q_id
)
SELECT count(*), coalesce(min(q_id), 0), coalesce(max(q_id), 0)
FROM (SELECT q_id FROM q_written INTERSECT SELECT q_id FROM q_input) AS q_new`,
		strings.Join(inputs, ", "), strings.Join(texts, ", "), q.Table(), strings.Join(names, ", "), distinct, conflict)}
}

// twins returns the clauses that skip or replace duplicates. Rows are written
// in the order of their keys, so that producers of the same keys do not deadlock.
func twins(q *admin.Queue, names []string) (distinct, conflict string) {
	key := q.Options["unique"]
	if key == "" {
		return "", ""
	}
	target := "ON CONFLICT (" + key + ")"
	if q.Options["unique_while"] != "retained" {
		target += " WHERE q_state IN ('queued', 'unknown')"
	}
	if q.Options["on_duplicate"] != "replace" {
		return "", "ORDER BY " + key + ", q_id " + target + " DO NOTHING"
	}
	set := "q_enqueued_at = excluded.q_enqueued_at, q_attempt = 0, q_lapses = 0, q_errors = NULL, q_cancel = NULL, q_replaced = true"
	for _, name := range names {
		set += ", " + name + " = excluded." + name
	}
	if q.Has("trace") {
		set += ", q_trace = NULL"
	}
	return "DISTINCT ON (" + key + ")", "ORDER BY " + key + ", q_id DESC " + target + " DO UPDATE SET " + set
}

// run sends a chunk that is not empty, and reports the rows that are new.
func (s insert) run(ctx context.Context, db gen.DBTX, chunk []message) (added Result, err error) {
	at := pgtype.Text{String: s.options.At.UTC().Format(time.RFC3339Nano), Valid: !s.options.At.IsZero()}
	args := []any{len(chunk), sqltext.Interval(max(s.options.Delay, 0)), at}
	for c := range chunk[0].Values {
		texts := make([]*string, len(chunk))
		for i := range chunk {
			if v := &chunk[i].Values[c]; v.Given {
				texts[i] = &v.Text
			}
		}
		args = append(args, texts)
	}
	err = txn.Replanned(db).QueryRow(ctx, s.sql, args...).Scan(&added.Enqueued, &added.FirstID, &added.LastID)
	return added, err
}
