package admin

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/sqltext"
)

// MaxMessageBytes limits a message that qgen enqueues, as the sum of its values in text form.
const MaxMessageBytes = 16 << 20

// Message is a row of a queue.
type Message struct {
	ID          int64      `json:"id"`
	State       State      `json:"state"`
	Cancelling  bool       `json:"cancelling"` // it is running, and its handler has been asked to stop
	Attempt     int        `json:"attempt"`
	EnqueuedAt  time.Time  `json:"enqueued_at"`
	DueAt       time.Time  `json:"due_at"`
	LeasedUntil *time.Time `json:"leased_until"`
	FinishedAt  *time.Time `json:"finished_at"`
	Priority    int        `json:"priority"` // zero unless the queue has priorities
	Group       int64      `json:"group"`    // zero for none
	Errors      []Failure  `json:"errors"`   // the first, and the last model.RecentErrors
	// Values and Results hold the text of each of the queue's Columns and Result, or nil for NULL.
	Values  []*string `json:"values"`
	Results []*string `json:"results"`
	// JSON is the message as an object, by column. A preview has none.
	JSON json.RawMessage `json:"json"`
}

// Failure is why an attempt failed.
type Failure struct {
	Attempt int       `json:"attempt"`
	At      time.Time `json:"at"`
	Error   string    `json:"error"`
}

// message is the SQL for the Message in row m. A preview has values of at most
// so many characters, and only the last error.
func (q *Queue) message(preview int) string {
	texts := func(columns []Column) string {
		values := make([]string, len(columns))
		for i, c := range columns {
			if values[i] = "m." + sqltext.Name(c.Name) + "::varchar"; preview > 0 {
				values[i] = fmt.Sprintf("CASE WHEN length(%[1]s) > %[2]d THEN left(%[1]s, %[2]d) || '...' ELSE %[1]s END", values[i], preview)
			}
		}
		return "ARRAY[" + strings.Join(values, ", ") + "]::text[]"
	}
	fields := []string{
		"'id', m.q_id", "'state', " + q.stateOf(), "'cancelling', m.q_cancel AND m.q_state = 'queued'", "'attempt', m.q_attempt",
		"'enqueued_at', " + instant("m.q_enqueued_at"), "'due_at', " + instant("m.q_due_at"),
		"'leased_until', " + instant("m.q_leased_until"), "'finished_at', " + instant("m.q_finished_at"),
		"'values', " + texts(q.Columns), "'results', " + texts(q.Result),
	}
	if preview > 0 {
		fields = append(fields, "'errors', jsonb_path_query_array(m.q_errors, '$[last]')")
	} else {
		names := make([]string, len(q.Columns))
		for i, c := range q.Columns {
			names[i] = "m." + sqltext.Name(c.Name)
		}
		fields = append(fields, "'errors', m.q_errors", "'json', (SELECT to_json(q_own.*) FROM (SELECT "+strings.Join(names, ", ")+") AS q_own)")
	}
	if q.Has("priorities") {
		fields = append(fields, "'priority', m.q_priority")
	}
	if q.Has("groups") {
		fields = append(fields, "'group', m.q_group")
	}
	return "json_build_object(" + strings.Join(fields, ", ") + ")"
}

// Get returns one message, or an error that wraps [ErrNoMessage].
func (q *Queue) Get(ctx context.Context, id int64) (Message, error) {
	var p params
	// With the limit, Citus fetches the row and leaves the rest to the coordinator.
	sql := fmt.Sprintf("SELECT %s::text FROM (SELECT * FROM %s WHERE q_id = %s LIMIT 1) AS m", q.message(0), q.Table(), p.add(strconv.FormatInt(id, 10), "bigint"))
	found, err := read[Message](ctx, q, 0, sql, p)
	if err != nil {
		return Message{}, err
	}
	if len(found) == 0 {
		why := "one that is done is deleted, unless the queue declares retain"
		if q.Has("retain") {
			why = "one that is done is kept for " + q.Options["retain"]
		}
		return Message{}, fmt.Errorf("message %d: %w; %s", id, ErrNoMessage, why)
	}
	return found[0], nil
}
