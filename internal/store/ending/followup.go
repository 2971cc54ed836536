package ending

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// FollowUp is the message that on_finish or on_failure gives another queue. The statement that
// ends messages is a CTE named q_written, which returns m.q_id and [FollowUp.Returning].
type FollowUp struct {
	Table  string // SQL
	Fills  []Fill
	Unique []string // the columns of the other queue's unique key, in the key's order
	// OnFailure is set if only dead and unknown messages have it. One statement can add one of each kind.
	OnFailure bool
}

// spelling gives the names that q_written has for the outcome and the values, and the condition on the former.
func (f *FollowUp) spelling() (outcome, fill, condition string) {
	if f.OnFailure {
		return "q_failure", "q_failure_", " IN ('dead', 'unknown')"
	}
	return "q_outcome", "q_fill_", " <> 'queued'"
}

// Fill says where a column of a follow-up gets its value.
type Fill struct {
	Column string
	From   Source
	// Source is the message's column, or the SQL for a field of the result. It is empty where there is no result.
	Source string
	Null   string // for a field of the result, the SQL for a NULL of its type
}

// Source is a kind of value that a finished message has. Queues' declarations store it.
type Source string

// The sources.
const (
	FromMessage Source = "message"
	FromResult  Source = "result" // NULL unless the message is done
	FromID      Source = "id"     // bigint
	FromState   Source = "state"  // text
	FromError   Source = "error"  // text; that of the last failure, and NULL if it is done or cancelled
)

// Returning continues the RETURNING clause of a statement that stores successes, or other
// outcomes. If only some of the rows that it leaves finished get a follow-up, only is true of those.
func (f *FollowUp) Returning(success bool, only string) string {
	state, failure := "m.q_state::text", "CASE WHEN m.q_state <> 'cancelled' THEN m.q_errors -> -1 ->> 'error' END"
	if success { // the row may be a deleted one, which is still queued
		state, failure = "'done'::text", "NULL::text"
	}
	if f.OnFailure {
		failure = "coalesce(" + failure + ", '')"
	}
	outcome := state
	if only != "" {
		outcome = "CASE WHEN " + only + " THEN " + state + " END"
	}
	outcomeName, fillName, _ := f.spelling()
	sql := ", " + outcome + " AS " + outcomeName
	for i, fill := range f.Fills {
		var value string
		switch fill.From {
		case FromMessage:
			value = "m." + sqltext.Name(fill.Source)
		case FromResult:
			if value = fill.Null; success {
				value = cmp.Or(fill.Source, value)
			}
		case FromID:
			value = "m.q_id"
		case FromState:
			value = state
		case FromError:
			value = failure
		}
		sql += fmt.Sprintf(",\n        %s AS %s%d", value, fillName, i)
	}
	return sql
}

// Insert adds the follow-up of each message that q_written has finished, if all the conditions are true.
// An insert waits for an uncommitted twin. So it goes in the order of the unique
// key, as a producer's does, and two with the same keys cannot deadlock.
func (f *FollowUp) Insert(conditions ...string) string {
	outcomeName, fillName, follows := f.spelling()
	value := func(i int) string { return fmt.Sprintf("q_written.%s%d, ", fillName, i) }
	var columns, values, order, conflict string
	for i, fill := range f.Fills {
		columns, values = columns+sqltext.Name(fill.Column)+", ", values+value(i)
	}
	for _, column := range f.Unique {
		conflict = "\n    ON CONFLICT DO NOTHING"
		if i := slices.IndexFunc(f.Fills, func(fill Fill) bool { return fill.Column == column }); i >= 0 {
			order += value(i)
		}
	}
	return fmt.Sprintf(`INSERT INTO %s (%sq_due_at)
    SELECT %sclock_timestamp()
    FROM q_written
    WHERE %s
    ORDER BY %sq_written.q_id%s`,
		f.Table, columns, values, strings.Join(append([]string{"q_written." + outcomeName + follows}, conditions...), " AND "), order, conflict)
}
