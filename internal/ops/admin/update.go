package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// Values holds the text of some of a message's columns, by name. Nil is the column's default, or else NULL.
type Values map[string]*string

// Update writes values to a waiting message. Its other columns stay as they are.
func (w Waiting) Update(ctx context.Context, id int64, values Values) error {
	q := w.Queue
	for name := range values {
		if !hasColumn(q.Columns, name) {
			return refuse("%s has no column %q; run `qgen migrate`, or deploy newer code", q.Table(), name)
		}
	}
	u := newUpdater(q, values)
	return w.change(ctx, id, func(db gen.DBTX, row string) error {
		if err := q.refuseBegun(ctx, db, id, row); err != nil {
			return err
		}
		return u.write(ctx, db, id, row)
	})
}

// updater writes some values to one row.
type updater struct {
	queue  *Queue
	values Values
	fixed  []Column // those that place a message, and so cannot change
	secret []Column // those that the role may be unable to read
}

func newUpdater(q *Queue, values Values) updater {
	u := updater{q, values, slices.Concat(q.Among(q.Options["key"]), q.Among(q.Options["shard_by"])), q.Among(q.Options["secret"])}
	if q.Has("unique_per") {
		u.fixed = append(u.fixed, q.Among(q.Options["unique"])...)
	}
	return u
}

func hasColumn(columns []Column, name string) bool {
	return slices.ContainsFunc(columns, func(c Column) bool { return c.Name == name })
}

func (u updater) write(ctx context.Context, db gen.DBTX, id int64, row string) error {
	var p params
	written, err := query[struct {
		Moved []string // the fixed columns that were given other values
		Kept  int      // the bytes of the columns that were given none
	}](ctx, db, u.statement(row, &p), p)
	switch {
	case sqlstate.Code(err) == sqlstate.UniqueViolation && u.queue.Has("unique"):
		return &explainedError{
			fmt.Sprintf("another message has that (%s), so message %d is left as it is; cancel one of the two", u.queue.Options["unique"], id),
			[]error{ErrRefused, err},
		}
	case err != nil:
		// Only the words about a constraint are sure to quote no value.
		return refusedWrite(id, err, len(u.secret) == 0 || sqlstate.Class(err) == "23")
	case len(written) == 0:
		return dropped(id)
	case len(written[0].Moved) > 0:
		return refuse("column %q decides the %s of message %d, and cannot change; give the value that it has, or cancel the message and enqueue a new one",
			written[0].Moved[0], u.decides(written[0].Moved[0]), id)
	}
	size := written[0].Kept
	for _, c := range u.queue.Columns {
		if text := u.values[c.Name]; text != nil {
			size += c.Size(*text)
		}
	}
	if size > MaxMessageBytes {
		return refuse("message %d would take %d bytes and the limit is %d; store the content elsewhere and send its key", id, size, MaxMessageBytes)
	}
	return nil
}

func (u updater) decides(column string) string {
	switch q := u.queue; {
	case hasColumn(q.Among(q.Options["key"]), column):
		return "key"
	case hasColumn(q.Among(q.Options["shard_by"]), column):
		return "shard"
	}
	return "hold on its period"
}

// statement works out the values in a SELECT, as Citus allows no volatile default in an UPDATE.
func (u updater) statement(row string, p *params) string {
	// The first of each list is for a queue that has no column to add to it.
	inputs, set, returned := []string{"true AS q_given"}, []string{"q_attempt = m.q_attempt"}, []string{"m.q_id"}
	var moved []string
	kept := "0"
	for _, c := range u.queue.Columns {
		name := sqltext.Name(c.Name)
		text, given := u.values[c.Name]
		if !given {
			if !hasColumn(u.secret, c.Name) {
				returned, kept = append(returned, "m."+name), kept+" + coalesce(octet_length(m."+name+"::text), 0)"
			}
			continue
		}
		value := "NULL::text"
		if text != nil {
			value = p.add(*text, "text")
		}
		inputs, value = append(inputs, c.input(value)+" AS "+name), "(SELECT q_input."+name+" FROM q_input)"
		if hasColumn(u.fixed, c.Name) {
			stored, other := c.comparable(value)
			returned = append(returned, "m."+name)
			moved = append(moved, fmt.Sprintf("CASE WHEN %s IS DISTINCT FROM %s THEN %s END", stored, other, sqltext.String(c.Name)))
		} else {
			set = append(set, name+" = "+value)
		}
	}
	return fmt.Sprintf(`WITH q_input AS MATERIALIZED (SELECT %s), q_written AS (UPDATE %s AS m SET %s WHERE %s RETURNING %s)
SELECT json_build_object('moved', array_remove(ARRAY[%s]::text[], NULL), 'kept', %s)::text FROM q_written AS m`,
		strings.Join(inputs, ", "), u.queue.Table(), strings.Join(set, ", "), row, strings.Join(returned, ", "), strings.Join(moved, ", "), kept)
}

// refusedWrite makes a refusal of an error that is about the row or its values, with the server's words if they may be shown.
func refusedWrite(id int64, err error, quote bool) error {
	if !aboutARow(err) {
		return err
	}
	reason := "SQLSTATE " + sqlstate.Code(err) + ", in words that could show a secret"
	if quote {
		reason = plaintext.Cut(err.Error(), longestReason)
	}
	return &explainedError{fmt.Sprintf("message %d is left as it is, as the database refused the change: %s", id, reason), []error{ErrRefused, err}}
}

func dropped(id int64) error {
	return refuse("the table did not take the change to message %d; remove the trigger or rule that drops it", id)
}
