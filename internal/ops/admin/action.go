package admin

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/ending"
	"github.com/qgen-go/qgen/internal/store/stage"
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

// sequel is what goes with the end of a message: its on_finish message, or the reason why it has none.
type sequel struct {
	followUp *Queue
	failure  string
}

// Citus allows neither a cast of the state nor a call of the clock in an UPDATE.
const (
	wasQueued = "m.q_state = 'queued'"
	isRunning = wasQueued + " AND m.q_token IS NOT NULL"
	clock     = "(SELECT q_now FROM q_clock)"
)

// statement does an action to the rows that chosen names, which are locked. It
// returns, for each that it changed, whether that is running.
func (q *Queue) statement(a Action, part Part, chosen string, end sequel, p *params) string {
	rules := ending.Queue{Parks: q.Staged(), Blocks: q.Blocks(), Claims: q.Options["delivery"] == "at_most_once"}
	var set ending.Set
	followed := "" // true of the rows that get a follow-up, unless all do
	switch a {
	case Retry:
		set, chosen = retried(q, rules), q.withoutTwins(part, chosen)
	case Cancel:
		// A running message keeps its lease and its key until its handler has returned.
		set = append(rules.Cancelled(clock).Unless(isRunning), ending.Assignment{Column: "q_cancel", Value: "CASE WHEN " + isRunning + " THEN true END"})
		// One that had finished has had its follow-up. The subquery sees the row as it was.
		followed = fmt.Sprintf("(SELECT true FROM %s AS o WHERE o.q_id = m.q_id AND o.q_state::text = 'queued' AND o.q_token IS NULL)", q.Table())
	case MarkDone:
		// One with a failure stays, for an operator to see that.
		if q.Has("retain") || end.failure != "" {
			set = rules.Done(clock)
		}
	case Purge:
	}
	if end.failure != "" {
		set = append(set, ending.Assignment{Column: "q_errors", Value: ending.Errors(p.add(end.failure, "text"), clock)})
	}
	write := "DELETE FROM " + q.Table() + " AS m"
	if len(set) > 0 {
		write = "UPDATE " + q.Table() + " AS m SET " + set.String()
	}
	returned, insert := "m.q_id, m.q_state, m.q_token", ""
	if end.followUp != nil {
		f := followUp(q, end.followUp)
		returned, insert = returned+f.Returning(a == MarkDone, followed), ", q_followed AS ("+f.Insert()+")"
	}
	if a == Retry && q.Workflow() {
		insert = q.clearDoubts()
	}
	return fmt.Sprintf("WITH q_clock AS (SELECT clock_timestamp() AS q_now), q_written AS (%s WHERE %s RETURNING %s)%s SELECT (%s)::text FROM q_written AS m",
		write, and(part.pin, chosen), returned, insert, isRunning)
}

// retried makes a message ready. A finished one starts afresh, and a delayed one only stops waiting.
func retried(q *Queue, rules ending.Queue) ending.Set {
	var always, afresh ending.Set
	assign := func(set *ending.Set, applies bool, column, value string) {
		if applies {
			*set = append(*set, ending.Assignment{Column: column, Value: value})
		}
	}
	assign(&always, true, "q_state", "'queued'")
	assign(&always, true, "q_due_at", clock)
	for _, column := range []string{"q_finished_at", "q_token", "q_leased_until", "q_cancel"} {
		assign(&always, true, column, "NULL")
	}
	assign(&always, rules.Claims, "q_claimed", "false")
	assign(&always, q.defers(), "q_deferred", "false")
	assign(&always, rules.Parks, stage.Column, "CASE WHEN m.q_stage = "+stage.Left+" THEN "+stage.New+" ELSE m.q_stage END")
	for _, c := range q.Result {
		assign(&always, true, sqltext.Name(c.Name), "NULL")
	}
	assign(&afresh, true, "q_attempt", "0")
	assign(&afresh, true, "q_lapses", "0")
	assign(&afresh, q.Has("expire_after"), "q_enqueued_at", clock)
	return append(always, afresh.Unless(wasQueued)...)
}

// withoutTwins narrows a choice to rows whose unique key is free, and to the first of them for each key.
func (q *Queue) withoutTwins(part Part, chosen string) string {
	if !q.Has("unique") || newUniqueKey(q).retained {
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

// followUp describes the queue's on_finish message. No action has a result to give it.
func followUp(q, target *Queue) *ending.FollowUp {
	f := &ending.FollowUp{Table: target.Table()}
	for _, c := range target.Among(target.Options["unique"]) {
		f.Unique = append(f.Unique, c.Name)
	}
	for _, declared := range q.Fills {
		fill := ending.Fill{Column: declared.Column, From: ending.Source(declared.From), Null: "NULL"}
		if fill.From == ending.FromMessage {
			fill.Source = declared.Source
		} else if column, err := target.column(fill.Column); err == nil {
			fill.Null += "::" + column.Cast()
		}
		f.Fills = append(f.Fills, fill)
	}
	return f
}
