package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/period"
	"github.com/qgen-go/qgen/internal/store/shard"
)

// Insertion is some messages to add, as the generated client would.
type Insertion struct {
	// Own are the columns of qgen's that Rows fill. One is q_due_at.
	Own []Column
	// Rows hold the text of each of the queue's columns and then of Own, with nil for its default.
	Rows [][]*string
	// Delay is the least time until they are due. Workers do not look for a message that appears in the past.
	Delay time.Duration
	// Replace lets a message take the place of its twin, if the queue declares that.
	Replace bool
}

// inserter writes one Insertion to a queue.
type inserter struct {
	Insertion
	queue *Queue
}

func (in inserter) insert(ctx context.Context, db gen.DBTX) ([]int64, error) {
	q, db := in.queue, txn.Replanned(db)
	// Ids are drawn in the order of the input, whatever order the rows are written in.
	rows, _ := db.Query(ctx, fmt.Sprintf("SELECT nextval((SELECT pg_get_serial_sequence(%s, 'q_id')::regclass)) FROM generate_series(1, %d) ORDER BY 1",
		sqltext.String(q.Table()), len(in.Rows)))
	ids, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return nil, err
	}
	args := []any{ids, sqltext.Interval(max(in.Delay, 0))}
	for i := range len(q.Columns) + len(in.Own) {
		column := make([]*string, len(in.Rows))
		for n, row := range in.Rows {
			column[n] = row[i]
		}
		args = append(args, column)
	}
	rows, _ = db.Query(ctx, in.statement(), args...)
	written, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return nil, err
	}
	slices.Sort(written)
	for i, id := range ids {
		if _, added := slices.BinarySearch(written, id); added {
			continue
		}
		if ids[i] = 0; !q.Has("unique") {
			return nil, fmt.Errorf("the table took %d of %d messages; remove the trigger or rule that drops the others", len(written), len(ids))
		}
	}
	return ids, nil
}

func (in inserter) statement() string {
	q := in.queue
	var names []string
	texts, inputs := []string{"unnest($1::bigint[]) AS q_id"}, []string{"q_text.q_id"}
	for i, c := range slices.Concat(q.Columns, in.Own) {
		name := sqltext.Name(c.Name)
		input := c.input("q_text." + name)
		if c.Name == "q_due_at" && c.Default == "" {
			input = "greatest(" + input + ", (SELECT clock_timestamp() + $2::text::interval))"
		}
		texts, inputs, names = append(texts, fmt.Sprintf("unnest($%d::text[]) AS %s", i+3, name)), append(inputs, input+" AS "+name), append(names, name)
	}
	columns := "q_id, " + strings.Join(names, ", ")
	values := columns
	if q.Has("shards") {
		var by []string
		for _, c := range q.Among(q.Options["shard_by"]) {
			by = append(by, sqltext.Name(c.Name))
		}
		columns, values = columns+", "+shard.Column, values+", "+shard.Of(len(q.Shards()), by)
	}
	if q.Has("unique_per") && slices.Contains(names, "q_enqueued_at") {
		columns, values = columns+", "+period.Column, values+", "+period.Of(q.Options["unique_per"], "q_enqueued_at")
	}
	distinct, conflict := in.twins(names)
	return fmt.Sprintf("INSERT INTO %s (%s) SELECT %s %s FROM (SELECT %s FROM (SELECT %s) AS q_text) AS q_input %s RETURNING q_id",
		q.Table(), columns, distinct, values, strings.Join(inputs, ", "), strings.Join(texts, ", "), conflict)
}

// input is the SQL for the value to store in the column, given that for its text. NULL takes the default.
func (c Column) input(text string) string {
	value := text + "::" + c.Cast()
	if c.Default != "" {
		value = fmt.Sprintf("coalesce(%s, (%s)::%s)", value, c.Default, c.Cast())
	}
	if len(c.Modifiers) > 0 && sqltext.RoundsTime(c.Base) { // twins are compared as they are stored
		value += "::" + strings.Replace(c.Cast(), c.Base, fmt.Sprintf("%s(%d)", c.Base, c.Modifiers[0]), 1)
	}
	return value
}

// twins returns the clauses that skip or replace duplicates. Rows are written
// in the order of their keys, so that producers of the same keys do not deadlock.
func (in inserter) twins(names []string) (distinct, conflict string) {
	q := in.queue
	key := q.Options["unique"]
	if key == "" {
		return "", ""
	}
	indexed, where := key, ""
	if q.Has("unique_per") {
		indexed += ", " + period.Column
	}
	if q.Has("shards") {
		indexed += ", " + shard.Column
	}
	if !newUniqueKey(q).retained {
		where = " WHERE q_state IN ('queued', 'unknown')"
	} else if q.Has("unique_per") && q.Has("shards") {
		where = " WHERE " + period.Indexed
	}
	target := "ON CONFLICT (" + indexed + ")" + where
	if !in.Replace || !q.Has("on_duplicate") {
		return "", "ORDER BY " + key + ", q_id " + target + " DO NOTHING"
	}
	set := "q_enqueued_at = excluded.q_enqueued_at, q_attempt = 0, q_lapses = 0, q_errors = NULL, q_cancel = NULL, q_replaced = true"
	for _, name := range names {
		set += ", " + name + " = excluded." + name
	}
	if q.Has("trace") {
		set += ", q_trace = NULL"
	}
	if q.Has("metadata") {
		set += ", q_metadata = NULL"
	}
	return "DISTINCT ON (" + key + ")", "ORDER BY " + key + ", q_id DESC " + target + " DO UPDATE SET " + set
}
