// Package ending says, as SQL on a queue's row m, what the end of a message
// entails. Workers' statements and operators' actions are both built from it,
// so that they leave the same rows and take their locks in the same order.
package ending

import (
	"fmt"
	"slices"
	"strings"

	"github.com/qgen-go/qgen/internal/store/format"
	"github.com/qgen-go/qgen/internal/store/stage"
)

// Queue is what a queue's options mean for the end of a message.
type Queue struct {
	Parks  bool // it has stages
	Blocks bool // a dead or unknown message keeps its key's room
	Claims bool // it is at-most-once, and marks a message before the handler starts
}

// Set is the assignments of an UPDATE.
type Set []Assignment

// Assignment gives a column the value of some SQL.
type Assignment struct{ Column, Value string }

func (a Assignment) String() string { return a.Column + " = " + a.Value }

func (s Set) String() string {
	parts := make([]string, len(s))
	for i, a := range s {
		parts[i] = a.String()
	}
	return strings.Join(parts, ", ")
}

// Unless leaves as they are the rows of which a condition is true.
func (s Set) Unless(condition string) Set {
	guarded := make(Set, len(s))
	for i, a := range s {
		guarded[i] = Assignment{a.Column, fmt.Sprintf("CASE WHEN %s THEN m.%s ELSE %s END", condition, a.Column, a.Value)}
	}
	return guarded
}

// Rejoining sends the rows of which a condition is true back to wait for their key's turn.
func (s Set) Rejoining(condition string) Set {
	s = slices.Clone(s)
	at := slices.IndexFunc(s, func(a Assignment) bool { return a.Column == stage.Column })
	s[at].Value = fmt.Sprintf("CASE WHEN %s THEN %s ELSE %s END", condition, stage.New, s[at].Value)
	return s
}

// Done ends a message as a success. Here and below, now is the SQL for the time.
func (q Queue) Done(now string) Set { return q.set("'done'", now, "NULL", stage.Left) }

// Cancelled ends a message that no handler is running.
func (q Queue) Cancelled(now string) Set { return q.set("'cancelled'", now, "NULL", stage.Left) }

// Failed ends a lease with the state that some SQL gives, which is not done. If that is queued, the message goes on.
func (q Queue) Failed(state, now string) Set {
	ends := state + " <> 'queued'"
	leaves := ends
	if q.Blocks {
		leaves = state + " = 'cancelled'"
	}
	return append(q.set(state, "CASE WHEN "+ends+" THEN "+now+" END", "NULL", "CASE WHEN "+leaves+" THEN "+stage.Left+" ELSE m.q_stage END"), uncancel)
}

// Lapsed ends a lease that has run out, and the message with it if that was cancelled meanwhile. One that
// was claimed may have had its effect. It is unknown, and keeps its token, so that its worker can still report a success.
func (q Queue) Lapsed(now string) Set {
	state, ends, token, place := "", "m.q_cancel", "NULL", ""
	if q.Claims {
		state, ends, token = " WHEN m.q_claimed THEN 'unknown'", "m.q_claimed OR "+ends, "CASE WHEN m.q_claimed THEN m.q_token END"
		if place = " WHEN m.q_claimed THEN " + stage.Left; q.Blocks {
			place = " WHEN m.q_claimed THEN m.q_stage"
		}
	}
	return append(q.set(
		"CASE"+state+" WHEN m.q_cancel THEN 'cancelled' ELSE m.q_state END",
		"CASE WHEN "+ends+" THEN "+now+" END",
		token,
		"CASE"+place+" WHEN m.q_cancel THEN "+stage.Left+" ELSE m.q_stage END",
	), uncancel)
}

// uncancel clears the request to cancel a leased message, which the end of the lease has carried out.
var uncancel = Assignment{"q_cancel", "NULL"}

// set has every column that an end writes.
func (q Queue) set(state, finished, token, place string) Set {
	s := Set{{"q_state", state}, {"q_finished_at", finished}, {"q_token", token}, {"q_leased_until", "NULL"}}
	if q.Parks {
		s = append(s, Assignment{stage.Column, place})
	}
	return s
}

// Errors is the value of q_errors with one more, given the SQL for its text. It keeps the first and the recent ones.
func Errors(text, now string) string {
	return fmt.Sprintf(`CASE WHEN m.q_errors -> %d IS NULL THEN coalesce(m.q_errors, '[]') ELSE m.q_errors - 1 END
            || jsonb_build_array(jsonb_build_object('attempt', m.q_attempt, 'at', %s, 'error', %s))`, format.RecentErrors, now, text)
}
