// Package step says how the runs of a workflow are stored, for the compiler, workers and operators alike.
package step

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// Kind is what a declared name stands for.
type Kind string

// The kinds. The first four are those of the option steps.
const (
	Plain         Kind = "step"
	Transactional Kind = "transactional"
	AtMostOnce    Kind = "at_most_once"
	Timer         Kind = "timer"
	Signal        Kind = "signal"
	Children      Kind = "children"
	Checkpoint    Kind = "checkpoint"
)

// State is the q_state of a row of a run's steps.
type State string

// The states. Done, Failed and Over are final.
const (
	Begun  State = "begun"  // an at-most-once step may have had its effect
	Unsent State = "unsent" // it has said that it had none, so it counts as never begun
	Waits  State = "waits"  // a timer or a wait for a signal has its deadline
	Done   State = "done"
	Failed State = "failed" // its error is its result
	Over   State = "over"   // no signal came in time
	Sent   State = "sent"   // the row is a signal, and not a step
)

// Final reports whether a step in the state has finished.
func (s State) Final() bool { return s == Done || s == Failed || s == Over }

// Finished is [State.Final] as a list in SQL.
const Finished = "('done', 'failed', 'over')"

// The limits of one run.
const (
	MostSteps      = 10_000
	MostValueBytes = 64 << 10 // of a result, a signal or a checkpoint
	MostRunBytes   = 8 << 20  // of all of its results and of the signals that it has read
	MostUnread     = 1000
	MostChildren   = 100_000 // of one call
	MostKeyBytes   = 200
)

// The suffixes of a workflow's tables.
const (
	// StepsTable has a row for each step that has begun, and for each signal.
	StepsTable = "_q_steps"
	// SpawnTable has a row for each child, which gets the child's end.
	SpawnTable = "_q_spawn"
	// WakesTable has the runs to look at: one of their children has ended or, where the name is empty, they are cancelled.
	WakesTable = "_q_wakes"
)

// Tables holds the SQL names of a workflow's tables.
type Tables struct{ Runs, Steps, Spawn, Wakes string }

// TablesOf names those of a queue.
func TablesOf(namespace, queue string) Tables {
	name := func(suffix string) string { return sqltext.Name(namespace, queue+suffix) }
	return Tables{name(""), name(StepsTable), name(SpawnTable), name(WakesTable)}
}

// Spell puts the names in place of {runs}, {steps}, {spawn} and {wakes}.
func (t Tables) Spell(sql string) string {
	return strings.NewReplacer("{runs}", t.Runs, "{steps}", t.Steps, "{spawn}", t.Spawn, "{wakes}", t.Wakes).Replace(sql)
}

// Wake is the assignments that tell the run m of something that it may wait for, given the SQL for whether it does.
// A run that is leased gets only the mark, which the statement that suspends it looks at.
func Wake(awaited string) string {
	return "q_woken = true, q_due_at = CASE WHEN m.q_token IS NULL AND " + awaited + " THEN least(m.q_due_at, clock_timestamp()) ELSE m.q_due_at END"
}

// Value is a result, a signal or a checkpoint: the text of each field, or nil for its zero value.
type Value map[string]*string

// ErrorField is the one field of a step that has [Failed].
const ErrorField = "error"

// Encode gives the JSON that is stored.
func (v Value) Encode() (string, error) {
	names := slices.Sorted(maps.Keys(v))
	return Encode(names, func(i int) *string { return v[names[i]] })
}

// Encode gives the JSON of the [Value] with some fields. That is ASCII, so a database of any encoding takes it.
func Encode(names []string, text func(field int) *string) (string, error) {
	out := append(make([]byte, 0, 128), '{')
	for i, name := range names {
		if i > 0 {
			out = append(out, ',')
		}
		if out = append(appendString(out, name), ':'); text(i) == nil {
			out = append(out, "null"...)
		} else {
			out = appendString(out, *text(i))
		}
	}
	if len(out) >= MostValueBytes {
		return "", fmt.Errorf("it takes more than the limit of %d KiB as JSON; store it elsewhere, and keep a reference to it", MostValueBytes>>10)
	}
	return string(append(out, '}')), nil
}

// appendString stops once it is past the limit.
func appendString(out []byte, text string) []byte {
	out = append(out, '"')
	for _, c := range text {
		switch {
		case len(out) > MostValueBytes:
			return out
		case c == '"' || c == '\\':
			out = append(out, '\\', byte(c))
		case c >= ' ' && c < unicode.MaxASCII:
			out = append(out, byte(c))
		default:
			for _, unit := range utf16.Encode([]rune{c}) {
				out = fmt.Appendf(out, `\u%04x`, unit)
			}
		}
	}
	return append(out, '"')
}

// Stored is a row of a run's steps, as a lease returns it.
type Stored struct {
	Name  string          `json:"name"`
	Key   string          `json:"key"`
	Nth   int32           `json:"nth"` // of a signal among those of its name, from 1
	Order int32           `json:"order"`
	State State           `json:"state"`
	Value json.RawMessage `json:"value"`
	Took  int32           `json:"took"` // the Nth of the signal that a wait got
	Left  float64         `json:"left"` // seconds until its deadline
}

// StoredSQL is the JSON list of those of the run m. Whatever changes them writes or locks
// the run's row, so the statement that leases that row sees them all.
const StoredSQL = `(
        SELECT json_agg(json_build_object('name', s.q_name, 'key', s.q_key, 'nth', s.q_nth, 'order', s.q_order, 'state', s.q_state,
            'value', s.q_value, 'took', s.q_took, 'left', extract(epoch FROM s.q_until - statement_timestamp())))
        FROM {steps} AS s WHERE s.q_run = m.q_id
    )`
