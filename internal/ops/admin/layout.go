package admin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/qgen-go/qgen/internal/store/row"
	"github.com/qgen-go/qgen/internal/store/stage"
)

// layout is how a queue's table shows the state of a message, and which index has each state.
type layout struct {
	parks      bool // it has an index of blocked messages
	draws      bool // its due index is by stage
	retains    bool // it has an index of done messages
	replaces   bool // a twin can change the due time of a message that is running
	priorities int  // zero for none
}

func newLayout(q *Queue) layout {
	priorities, _ := strconv.Atoi(q.Options["priorities"])
	return layout{q.Parks(), q.Draws(), q.Has("retain"), q.Has("on_duplicate"), priorities}
}

// stateOf is the SQL for the State of the row m. It tempts the planner with no index.
func (l layout) stateOf() string {
	blocked := ""
	if l.parks {
		blocked = " WHEN m.q_stage = " + stage.Parked + " THEN 'blocked'"
	}
	return "CASE WHEN m.q_state::text <> 'queued' THEN m.q_state::text WHEN m.q_token IS NOT NULL THEN 'running'" +
		blocked + " WHEN m.q_due_at > statement_timestamp() THEN 'delayed' ELSE 'ready' END"
}

// in is the condition for rows in some states, which have been checked.
func (l layout) in(states ...State) string {
	quoted := make([]string, len(states))
	for i, s := range states {
		quoted[i] = "'" + string(s) + "'"
	}
	return l.stateOf() + " IN (" + strings.Join(quoted, ", ") + ")"
}

// indexed lists the states that have an index. Without retain none has done messages, and there are none but leftovers.
func (l layout) indexed() []State {
	return slices.DeleteFunc(States(), func(s State) bool { return s == Done && !l.retains })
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

func (l layout) walk(s State) walk {
	switch {
	case s.failed():
		return walk{"m.q_state = '" + string(s) + "'", []key{hiddenID}}
	case s == Done && l.retains:
		return walk{"m.q_state = 'done'", []key{{"m.q_finished_at", "timestamptz"}, hiddenID}}
	case s == Done:
		return byID // those left from when it retained them
	case s == Blocked && l.parks:
		return walk{"m.q_stage = " + stage.Parked, []key{{"m.q_key", "bigint"}, hiddenID}}
	case s == Blocked:
		return walk{"false", byID.keys}
	}
	w := walk{"m.q_state = 'queued'", []key{{"m.q_due_at", "timestamptz"}, byID.keys[0]}}
	if l.parks {
		w.where += " AND " + row.Unparked
	}
	if l.priorities > 0 {
		// With each level named, the due time bounds the scan within it.
		w.where += fmt.Sprintf(" AND m.q_priority = ANY (ARRAY(SELECT generate_series(1, %d)::smallint))", l.priorities)
		w.keys = slices.Insert(w.keys, 0, key{"m.q_priority", "smallint"})
	}
	if l.draws && s == Running {
		w.where += " AND " + row.Drawn
	} else if l.draws {
		w.where += " AND m.q_stage = ANY ('{" + stage.New + "," + stage.Parked + "," + stage.Admitted + "}'::smallint[])"
		w.keys = slices.Insert(w.keys, 0, key{"m.q_stage", "smallint"})
	}
	switch {
	case s == Delayed:
		w.where += " AND m.q_due_at > statement_timestamp()"
	case s == Ready || !l.replaces:
		w.where += " AND m.q_due_at <= statement_timestamp()"
	}
	return w
}

// occupied is the SQL for whether a table has a message that is not finished.
func (l layout) occupied(table string) string {
	exists := func(where string) string { return "EXISTS (SELECT FROM " + table + " AS m WHERE " + where + ")" }
	if l.parks {
		return exists("m.q_state = 'queued' AND "+row.Unparked) + " OR " + exists(l.walk(Blocked).where)
	}
	return exists("m.q_state = 'queued'")
}

func (w walk) order() string {
	keys := make([]string, len(w.keys))
	for i, k := range w.keys {
		keys[i] = k.sql
	}
	return strings.Join(keys, ", ")
}
