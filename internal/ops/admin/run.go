package admin

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/step"
)

// Step finds what the queue declares under a name, among some kinds or all.
func (q *Queue) Step(name string, kinds ...step.Kind) (Step, error) {
	var names []string
	for _, s := range q.Steps {
		if s.Kind == step.Checkpoint || len(kinds) > 0 && !slices.Contains(kinds, s.Kind) {
			continue
		}
		if s.Name == name {
			return s, nil
		}
		names = append(names, s.Name)
	}
	what := "step"
	if len(kinds) == 1 {
		what = map[step.Kind]string{step.Signal: "signal", step.AtMostOnce: "at-most-once step"}[kinds[0]]
	}
	if len(names) == 0 {
		return Step{}, refuse("%s declares no %s", q.Table(), what)
	}
	return Step{}, refuse("%s has no %s %q; it has: %s", q.Table(), what, name, strings.Join(names, ", "))
}

// Holding describes a step's fields as the columns of a queue, for what reads values.
func (q *Queue) Holding(s Step) *Queue {
	return &Queue{Namespace: q.Namespace, Name: q.Name, Options: map[string]string{}, Columns: s.Fields, db: q.db}
}

// value has the database spell each field, as workers read what it writes.
func (q *Queue) value(ctx context.Context, s Step, values Values) (string, error) {
	if len(s.Fields) == 0 {
		return "", nil
	}
	var p params
	var texts []string
	for _, f := range s.Fields {
		if values[f.Name] == nil {
			return "", refuse("%s needs a value for its field %q", s.Name, f.Name)
		}
		texts = append(texts, p.add(*values[f.Name], f.Cast())+"::varchar")
	}
	spelled, err := query[[]*string](ctx, q.db, "SELECT to_json(ARRAY["+strings.Join(texts, ", ")+"])::text", p)
	if err != nil {
		return "", err
	}
	value := step.Value{}
	for i, f := range s.Fields {
		value[f.Name] = spelled[0][i]
	}
	text, err := value.Encode()
	if err != nil {
		return "", refuse("the value of %s cannot be stored: %v", s.Name, err)
	}
	return text, nil
}

// Signal sends a signal to a run.
func (q *Queue) Signal(ctx context.Context, id int64, s Step, values Values) error {
	value, err := q.value(ctx, s, values)
	if err != nil {
		return err
	}
	return Signal{q.Namespace, q.Name, id, s.Name, value, func() bool { return true }}.Send(ctx, q.db)
}

// Seen names a step of a run as someone saw it. If it has begun again since, nothing is done to it.
type Seen struct {
	Run       int64
	Name, Key string
	BeganAt   time.Time
}

// Find looks up a step of the timeline.
func (t Timeline) Find(run int64, name, key string) (Seen, error) {
	i := slices.IndexFunc(t.Events, func(e Event) bool { return e.Name == name && e.Key == key && e.State != step.Sent })
	if i < 0 {
		return Seen{}, refuse("run %d has not come to the step %s; `qgen show` lists its steps, and --key names one in a loop", run, Event{Name: name, Key: key}.Title())
	}
	return Seen{run, name, key, t.Events[i].BeganAt}, nil
}

// mend locks a run that is not running, and calls write with the condition for the step s that was seen. It then has the run go on, if write says so.
func (q *Queue) mend(ctx context.Context, seen Seen, write func(db gen.DBTX, is string, p params) (resume bool, err error)) error {
	var p params
	is := fmt.Sprintf("s.q_run = %s AND s.q_name = %s AND s.q_key = %s AND s.q_nth = 0 AND s.q_began_at = %s",
		runID(seen.Run), p.add(seen.Name, "text"), p.add(seen.Key, "text"), p.time(seen.BeganAt))
	return q.db.Atomically(ctx, func(db gen.DBTX) error {
		// The row is written, so that a lease from an older snapshot cannot take it with the steps that it had.
		states, err := query[State](ctx, db, q.tables().Spell(
			"UPDATE {runs} AS m SET q_woken = true WHERE m.q_id = "+runID(seen.Run)+" RETURNING to_json("+newLayout(q).stateOf()+")::text"), nil)
		switch {
		case err != nil:
			return err
		case len(states) == 0:
			return notThere(seen.Run)
		case states[0] == Running:
			return refuse("run %d is running; cancel it or let it stop, and then try again", seen.Run)
		}
		if still, err := query[bool](ctx, db, q.tables().Spell("SELECT 'true' FROM {steps} AS s WHERE "+is), p); err != nil {
			return err
		} else if len(still) == 0 {
			return refuse("run %d has changed or run the step %s again since; look at it again", seen.Run, seen.Name)
		}
		if resume, err := write(db, is, p); err != nil || !resume || !slices.Contains(Retry.Allowed(), states[0]) {
			return err
		}
		var own params
		retried, err := query[bool](ctx, db, q.statement(Retry, q.Parts()[0], own.ids([]int64{seen.Run}), sequel{}, &own), own)
		if err == nil && len(retried) == 0 {
			return refuse("run %d has the same (%s) as one that is queued or unknown; cancel that one first", seen.Run, q.Options["unique"])
		}
		if err != nil {
			return err
		}
		return q.Wake(ctx, db)
	})
}

const doubtsSQL = "SELECT to_json(s.q_name)::text FROM {steps} AS s WHERE s.q_state = 'begun' AND s.q_run = "

// Settle gives a result to an at-most-once step that was begun and has none. The run goes on, unless it has another such step.
func (q *Queue) Settle(ctx context.Context, seen Seen, s Step, values Values) (resumed bool, err error) {
	value, err := q.value(ctx, s, values)
	if err != nil {
		return false, err
	}
	err = q.mend(ctx, seen, func(db gen.DBTX, is string, p params) (bool, error) {
		settled, err := query[bool](ctx, db, q.tables().Spell("UPDATE {steps} AS s SET q_state = 'done', q_ended_at = clock_timestamp(), q_value = nullif("+
			p.add(value, "text")+", '')::json WHERE "+is+" AND s.q_state = 'begun' RETURNING 'true'::text"), p)
		if err != nil {
			return false, err
		} else if len(settled) == 0 {
			return false, refuse("the step %s of run %d is not in doubt, so there is nothing to settle", seen.Name, seen.Run)
		}
		left, err := query[string](ctx, db, q.tables().Spell(doubtsSQL+runID(seen.Run)), nil)
		resumed = len(left) == 0
		return resumed, err
	})
	return resumed, err
}

// Rewind forgets a step and those that began after it, and has the run go on from there. The signals that those had read are unread again.
func (q *Queue) Rewind(ctx context.Context, seen Seen) error {
	return q.mend(ctx, seen, func(db gen.DBTX, is string, p params) (bool, error) {
		run, spell := runID(seen.Run), q.tables().Spell
		forget := "WITH q_gone AS (DELETE FROM {steps} AS g WHERE g.q_run = " + run + " AND g.q_order >= (SELECT s.q_order FROM {steps} AS s WHERE " + is + ") RETURNING g.q_name, g.q_key) "
		rest := "SELECT 'false' FROM q_gone LIMIT 1"
		if q.Has("children") {
			rest = "DELETE FROM {spawn} AS c USING q_gone WHERE c.q_run = " + run + " AND c.q_name = q_gone.q_name AND c.q_key = q_gone.q_key RETURNING (c.q_state IS NULL)::text"
		}
		going, err := query[bool](ctx, db, spell(forget+rest), p)
		if err != nil {
			return false, err
		} else if slices.Contains(going, true) {
			return false, refuse("run %d would spawn children again that have not ended; cancel the run, which cancels them, and then try again", seen.Run)
		}
		left, err := query[string](ctx, db, spell(doubtsSQL+run), nil)
		if err == nil && len(left) > 0 {
			err = refuse("the earlier step %s of run %d may have had its effect; settle it first, or go back to it", left[0], seen.Run)
		}
		return true, err
	})
}

// clearDoubts continues the statement of a retry. To retry an unknown run is to say that its steps with no result had no effect.
func (q *Queue) clearDoubts() string {
	// The subquery sees the run as it was.
	return q.tables().Spell(`, q_cleared AS (
    DELETE FROM {steps} AS s WHERE s.q_run = ANY (ARRAY(SELECT q_id FROM q_written)) AND s.q_state = 'begun'
      AND (SELECT o.q_state::text FROM {runs} AS o WHERE o.q_id = s.q_run) = 'unknown')`)
}

// refuseBegun keeps the values of a run from changing under the steps or the checkpoint that it has stored.
func (q *Queue) refuseBegun(ctx context.Context, db gen.DBTX, id int64, row string) error {
	var begun []string
	if q.Workflow() {
		begun = append(begun, "EXISTS (SELECT FROM {steps} AS s WHERE s.q_run = m.q_id AND s.q_nth = 0)")
	}
	if q.Has("checkpoint") {
		begun = append(begun, "m.q_checkpoint IS NOT NULL")
	}
	if begun == nil {
		return nil
	}
	found, err := query[bool](ctx, db, q.tables().Spell("SELECT 'true' FROM {runs} AS m WHERE "+row+" AND ("+strings.Join(begun, " OR ")+")"), nil)
	if err == nil && len(found) > 0 {
		return &explainedError{fmt.Sprintf("message %d has started, and has stored how far it has come; cancel it, and enqueue a new one", id), []error{ErrStarted}}
	}
	return err
}
