package admin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/format"
)

// Action is something to do to messages.
type Action string

// The actions.
const (
	// Retry makes a message ready. A finished one gets all of its attempts again,
	// and keeps its id and its errors.
	Retry Action = "retry"
	// Cancel ends a message. For a running one it cancels the handler's context:
	// the message is cancelled unless the handler goes on to finish it some other way.
	Cancel Action = "cancel"
	// MarkDone records that an unknown message did have its effect.
	MarkDone Action = "mark done"
	// Purge deletes a message, with no follow-up.
	Purge Action = "purge"
)

// Allowed lists the states of the messages that an action can be done to.
func (a Action) Allowed() []State {
	return map[Action][]State{
		Retry:    {Delayed, Done, Dead, Unknown, Cancelled},
		Cancel:   {Ready, Running, Delayed, Blocked, Dead, Unknown},
		MarkDone: {Unknown},
		Purge:    {Ready, Delayed, Blocked, Done, Dead, Unknown, Cancelled},
	}[a]
}

// Takes lists, of the states that a filter names, those that the action allows. If it
// names none it takes the usual ones: what could repeat or lose a message has to be asked for by name.
func (a Action) Takes(named []State) []State {
	if len(named) == 0 {
		return map[Action][]State{Retry: {Dead}, Cancel: queued(), MarkDone: {Unknown}}[a]
	}
	return slices.DeleteFunc(a.Allowed(), func(s State) bool { return !slices.Contains(named, s) })
}

// ending is what goes with the end of a message: its on_finish message, or the reason why it has none.
type ending struct {
	followUp *Queue
	failure  string
}

// statement does an action to the rows that chosen names, which are locked. It
// returns, for each that it changed, whether that is running.
func (q *Queue) statement(a Action, part Part, chosen string, end ending, p *params) string {
	// Citus allows neither a cast of the state nor a call of the clock in an UPDATE.
	const wasQueued, now = "m.q_state = 'queued'", "(SELECT q_now FROM q_clock)"
	const running = wasQueued + " AND m.q_token IS NOT NULL"
	var set []string
	assign := func(applies bool, column, value string) {
		if applies {
			set = append(set, column+" = "+value)
		}
	}
	outcome := "NULL::text" // the state to follow up, if any
	switch a {
	case Retry:
		// A delayed message only stops waiting.
		reset := func(applies bool, column, value string) {
			assign(applies, column, fmt.Sprintf("CASE WHEN %s THEN m.%s ELSE %s END", wasQueued, column, value))
		}
		set = []string{"q_state = 'queued', q_due_at = " + now + ", q_finished_at = NULL, q_token = NULL, q_leased_until = NULL, q_cancel = NULL"}
		reset(true, "q_attempt", "0")
		reset(true, "q_lapses", "0")
		reset(q.Has("expire_after"), "q_enqueued_at", now)
		assign(q.Options["delivery"] == "at_most_once", "q_claimed", "false")
		assign(q.Has("key_rate"), "q_deferred", "false")
		assign(q.Parks(), "q_stage", "CASE WHEN m.q_stage = 3 THEN 0 ELSE m.q_stage END")
		for _, c := range q.Result {
			assign(true, sqltext.Name(c.Name), "NULL")
		}
		chosen = q.withoutTwins(part, chosen)
	case Cancel:
		// A running message keeps its lease and its key until its handler has returned.
		stop := func(applies bool, column, value string) {
			assign(applies, column, fmt.Sprintf("CASE WHEN %s THEN m.%s ELSE %s END", running, column, value))
		}
		assign(true, "q_cancel", "CASE WHEN "+running+" THEN true END")
		stop(true, "q_state", "'cancelled'")
		stop(true, "q_finished_at", now)
		stop(true, "q_token", "NULL")
		stop(q.Parks(), "q_stage", "3")
		// One that had finished has had its follow-up. The subquery sees the row as it was.
		outcome = fmt.Sprintf("(SELECT 'cancelled'::text FROM %s AS o WHERE o.q_id = m.q_id AND o.q_state::text = 'queued' AND o.q_token IS NULL)", q.Table())
	case MarkDone:
		// One with a failure stays, for an operator to see that.
		if outcome = "'done'::text"; q.Has("retain") || end.failure != "" {
			set = []string{"q_state = 'done', q_finished_at = " + now + ", q_token = NULL"}
			assign(q.Parks(), "q_stage", "3")
		}
	case Purge:
	}
	if end.failure != "" {
		set = append(set, fmt.Sprintf(`q_errors = CASE WHEN m.q_errors -> %d IS NULL THEN coalesce(m.q_errors, '[]') ELSE m.q_errors - 1 END
    || jsonb_build_array(jsonb_build_object('attempt', m.q_attempt, 'at', %s, 'error', %s))`, format.RecentErrors, now, p.add(end.failure, "text")))
	}
	write := "DELETE FROM " + q.Table() + " AS m"
	if len(set) > 0 {
		write = "UPDATE " + q.Table() + " AS m SET " + strings.Join(set, ", ")
	}
	returned, followed := "m.q_state, m.q_token", ""
	if end.followUp != nil {
		returned, followed = "m.*, "+outcome+" AS q_outcome", ", q_followed AS ("+q.follow(end.followUp)+")"
	}
	return fmt.Sprintf("WITH q_clock AS (SELECT clock_timestamp() AS q_now), q_written AS (%s WHERE %s RETURNING %s)%s SELECT (%s)::text FROM q_written AS m",
		write, and(part.pin, chosen), returned, followed, running)
}

// withoutTwins narrows a choice to rows whose unique key is free, and to the first of them for each key.
func (q *Queue) withoutTwins(part Part, chosen string) string {
	if !q.Has("unique") || q.Has("unique_while") {
		return chosen
	}
	return fmt.Sprintf(`m.q_id = ANY (ARRAY(
    SELECT q_first.q_id FROM (
        SELECT m.q_id, m.q_state::text IN ('queued', 'unknown') OR NOT ROW(%[2]s) IS NOT NULL OR (
            row_number() OVER (PARTITION BY %[2]s ORDER BY m.q_id) = 1
            AND (SELECT 1 FROM (SELECT %[2]s) AS q_mine WHERE EXISTS (
                SELECT FROM %[1]s AS o WHERE o.q_state IN ('queued', 'unknown') AND (%[2]s) = (%[4]s))) IS NULL) AS q_free
        FROM %[1]s AS m WHERE %[3]s
    ) AS q_first WHERE q_first.q_free))`, part.From, q.Options["unique"], chosen, q.qualified("q_mine", q.Options["unique"]))
}

// qualified puts an alias before each name in an SQL list of columns.
func (q *Queue) qualified(alias, list string) string {
	var names []string
	for _, c := range q.Among(list) {
		names = append(names, alias+"."+sqltext.Name(c.Name))
	}
	return strings.Join(names, ", ")
}

// Among returns the columns in an SQL list such as the options "key" and "unique", in its order.
func (q *Queue) Among(list string) (columns []Column) {
	for found := true; found; {
		found = false
		for _, c := range q.Columns {
			if rest, ok := strings.CutPrefix(list+", ", sqltext.Name(c.Name)+", "); ok {
				columns, list, found = append(columns, c), strings.TrimSuffix(rest, ", "), true
			}
		}
	}
	return columns
}

// follow is the insert of the on_finish messages, as a worker would write them.
func (q *Queue) follow(target *Queue) string {
	columns, values := []string{"q_due_at"}, []string{"clock_timestamp()"}
	for _, fill := range q.Fills {
		value := map[string]string{"message": "m." + sqltext.Name(fill.Source), "id": "m.q_id", "state": "m.q_outcome"}[fill.From]
		if value == "" {
			value = "NULL" // neither action leaves an error or a result
		}
		if column, err := target.column(fill.Column); err == nil {
			value += "::" + column.Cast()
		}
		columns, values = append(columns, sqltext.Name(fill.Column)), append(values, value)
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM q_written AS m WHERE m.q_outcome IS NOT NULL ORDER BY m.q_id",
		target.Table(), strings.Join(columns, ", "), strings.Join(values, ", "))
	if target.Has("unique") {
		insert += " ON CONFLICT DO NOTHING"
	}
	return insert
}
