package admin

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// MaxMessageBytes limits a message that qgen enqueues, as the sum of its values in text form.
const MaxMessageBytes = sqltext.MaxBytes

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
	Errors      []Failure  `json:"errors"`   // the first, and the last format.RecentErrors
	// Values and Results hold the text of each of the queue's Columns and Result, or nil for NULL.
	Values  []*string `json:"values"`
	Results []*string `json:"results"`
	// JSON is the message as an object, by column, without the hidden ones. The [View] gives either this or Values.
	JSON json.RawMessage `json:"json"`
	// Metadata is nil if it has none.
	Metadata map[string]string `json:"metadata"`
	Cut      bool              `json:"-"` // a preview has cut one of its values
}

// Stamp is the latest time at which the row shows a change of state.
func (m Message) Stamp() time.Time {
	times := []time.Time{m.EnqueuedAt}
	if m.FinishedAt != nil {
		times = append(times, *m.FinishedAt)
	}
	if m.State == Ready {
		times = append(times, m.DueAt)
	}
	for _, f := range m.Errors {
		times = append(times, f.At)
	}
	return slices.MaxFunc(times, time.Time.Compare)
}

// View is the form in which to read a message. The zero value has its JSON.
type View struct {
	Texts bool // Values, in place of JSON
	// Preview, if set, gives Values and cuts each to so many characters.
	Preview int
}

// Failure is why an attempt failed.
type Failure struct {
	Attempt int       `json:"attempt"`
	At      time.Time `json:"at"`
	Error   string    `json:"error"`
}

// cut ends the values that go on past the preview with a mark.
func (v View) cut(m *Message) {
	for _, value := range slices.Concat(m.Values, m.Results) {
		if v.Preview > 0 && value != nil && utf8.RuneCountInString(*value) > v.Preview {
			*value, m.Cut = string([]rune(*value)[:v.Preview])+"...", true
		}
	}
}

// text is the SQL for a column's text, of which a preview reads only the start.
func (v View) text(c Column) string {
	if c.Hidden {
		return sqltext.String(Secret)
	}
	name := "m." + sqltext.Name(c.Name)
	if v.Preview == 0 {
		return name + "::varchar"
	}
	if c.Cast() == "bytea" {
		name = fmt.Sprintf("substr(%s, 1, %d)", name, v.Preview)
	}
	return fmt.Sprintf("left(%s::varchar, %d)", name, v.Preview+1)
}

// message is the SQL for the Message in row m, with the errors that some SQL gives.
func (v View) message(q *Queue, failures string) string {
	texts := func(columns []Column) string {
		values := make([]string, len(columns))
		for i, c := range columns {
			values[i] = v.text(c)
		}
		return "ARRAY[" + strings.Join(values, ", ") + "]::text[]"
	}
	fields := []string{
		"'id', m.q_id", "'state', " + newLayout(q).stateOf(), "'cancelling', m.q_cancel AND m.q_state = 'queued'", "'attempt', m.q_attempt",
		"'enqueued_at', " + instant("m.q_enqueued_at"), "'due_at', " + instant("m.q_due_at"),
		"'leased_until', " + instant("m.q_leased_until"), "'finished_at', " + instant("m.q_finished_at"),
		"'results', " + texts(q.Result), "'errors', " + failures,
	}
	if v != (View{}) {
		fields = append(fields, "'values', "+texts(q.Columns))
	} else {
		var names []string
		for _, c := range Shown(q.Columns) {
			names = append(names, "m."+sqltext.Name(c.Name))
		}
		fields = append(fields, "'json', (SELECT to_json(q_own.*) FROM (SELECT "+strings.Join(names, ", ")+") AS q_own)")
	}
	if q.Has("priorities") {
		fields = append(fields, "'priority', m.q_priority")
	}
	if q.Has("groups") {
		fields = append(fields, "'group', m.q_group")
	}
	if q.Has("metadata") {
		fields = append(fields, "'metadata', "+metadata)
	}
	return "json_build_object(" + strings.Join(fields, ", ") + ")"
}

// metadata is the SQL for that of the row m. Plain SQL can store other JSON than an object of strings, which must not fail a list.
const metadata = `(SELECT json_object_agg(q_pair.key, q_pair.value)
    FROM jsonb_each_text(CASE WHEN jsonb_typeof(m.q_metadata) = 'object' THEN m.q_metadata END) AS q_pair)`

// listed is a message or, if it is large, only its id.
type listed struct {
	Message
	Large bool `json:"large"`
}

// listed is the SQL for that.
func (v View) listed(q *Queue) string {
	if v.Preview > 0 {
		return v.message(q, "jsonb_path_query_array(m.q_errors, '$[last]')")
	}
	// Most large ones show without being read. The offset has the others built once.
	stored := "0"
	for _, c := range Shown(q.Columns) {
		size := "pg_column_size"
		if c.Cast() == "text" || c.Cast() == "bytea" {
			size = "octet_length"
		}
		stored += fmt.Sprintf(" + coalesce(%s(m.%s), 0)::bigint", size, sqltext.Name(c.Name))
	}
	return fmt.Sprintf(`coalesce(CASE WHEN %s <= %[2]d THEN (
    SELECT q_whole FROM (SELECT %[3]s AS q_whole OFFSET 0) AS q_built WHERE octet_length(q_whole::text) <= %[2]d
) END, json_build_object('id', m.q_id, 'large', true))`, stored, largeBytes, v.message(q, "m.q_errors"))
}
