package admin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// State is where a message stands. The first four are all stored as q_state = 'queued'.
type State string

// The states.
const (
	Ready     State = "ready"
	Running   State = "running"
	Delayed   State = "delayed"
	Blocked   State = "blocked"
	Done      State = "done"
	Dead      State = "dead"
	Unknown   State = "unknown"
	Cancelled State = "cancelled"
)

// States lists every state.
func States() []State {
	return []State{Ready, Running, Delayed, Blocked, Done, Dead, Unknown, Cancelled}
}

func queued() []State { return States()[:4] }

func (s State) finished() bool { return !slices.Contains(queued(), s) }

func (s State) failed() bool { return s == Dead || s == Unknown || s == Cancelled }

// ParseStates reads names of states. "queued" stands for the four that are not finished.
func ParseStates(names ...string) ([]State, error) {
	var states []State
	for _, name := range names {
		if name = strings.ToLower(strings.TrimSpace(name)); name == "queued" {
			states = append(states, queued()...)
		} else {
			states = append(states, State(strings.Replace(name, "canceled", "cancelled", 1)))
		}
	}
	return states, checkStates(states)
}

func checkStates(states []State) error {
	for _, s := range states {
		if !slices.Contains(States(), s) {
			return refuse("%q is not a state; the states are %s", s, plaintext.Either(States()))
		}
	}
	return nil
}

// stateOf is the SQL for the State of the row m. It tempts the planner with no index.
func (q *Queue) stateOf() string {
	blocked := ""
	if q.Parks() {
		blocked = " WHEN m.q_stage = 1 THEN 'blocked'"
	}
	return "CASE WHEN m.q_state::text <> 'queued' THEN m.q_state::text WHEN m.q_token IS NOT NULL THEN 'running'" +
		blocked + " WHEN m.q_due_at > statement_timestamp() THEN 'delayed' ELSE 'ready' END"
}

// in is the condition for rows in some states, which have been checked.
func (q *Queue) in(states ...State) string {
	quoted := make([]string, len(states))
	for i, s := range states {
		quoted[i] = "'" + string(s) + "'"
	}
	return q.stateOf() + " IN (" + strings.Join(quoted, ", ") + ")"
}

// walk is a way through an index that passes every message of a state.
type walk struct {
	where string
	keys  []key
}

type key struct{ sql, sqlType string }

var (
	byID = walk{"true", []key{{"m.q_id", "bigint"}}}
	// In all indexes but two, the id is spelled so that a look-up by id cannot choose them.
	hiddenID = key{"(m.q_id + 0)", "bigint"}
)

func (q *Queue) walk(s State) walk {
	switch {
	case s.failed():
		return walk{"m.q_state = '" + string(s) + "'", []key{hiddenID}}
	case s == Done && q.Has("retain"):
		return walk{"m.q_state = 'done'", []key{{"m.q_finished_at", "timestamptz"}, hiddenID}}
	case s == Done:
		return byID // those left from when it retained them
	case s == Blocked && q.Parks():
		return walk{"m.q_stage = 1", []key{{"m.q_key", "bigint"}, hiddenID}}
	case s == Blocked:
		return walk{"false", byID.keys}
	}
	w := walk{"m.q_state = 'queued'", []key{{"m.q_due_at", "timestamptz"}, byID.keys[0]}}
	if q.Parks() {
		w.where += " AND m.q_stage <> 1"
	}
	if q.Has("priorities") {
		// With each level named, the due time bounds the scan within it.
		levels, _ := strconv.Atoi(q.Options["priorities"])
		w.where += fmt.Sprintf(" AND m.q_priority = ANY (ARRAY(SELECT generate_series(1, %d)::smallint))", levels)
		w.keys = slices.Insert(w.keys, 0, key{"m.q_priority", "smallint"})
	}
	switch {
	case s == Delayed:
		w.where += " AND m.q_due_at > statement_timestamp()"
	case s == Ready || !q.Has("on_duplicate"): // a replacement can put off a message that is running
		w.where += " AND m.q_due_at <= statement_timestamp()"
	}
	return w
}

func (w walk) order() string {
	keys := make([]string, len(w.keys))
	for i, k := range w.keys {
		keys[i] = k.sql
	}
	return strings.Join(keys, ", ")
}
