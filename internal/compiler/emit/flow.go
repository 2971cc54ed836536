package emit

import (
	"slices"

	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/model"
)

// Levels reports whether the queue has priorities.
func (q *queueView) Levels() bool { return q.Options.Priorities > 1 }

// PerKey reports whether messages wait for room in their key.
func (q *queueView) PerKey() bool { return q.Options.PerKey() > 0 }

// Blocks reports whether a dead or unknown message keeps its key's room.
func (q *queueView) Blocks() bool { return q.Options.Ordered && !q.Options.ContinueOnDead }

// Awaits reports whether results stay in the table to be read.
func (q *queueView) Awaits() bool { return q.Result != nil && q.Options.Retain > 0 }

// Finishes reports whether a success writes nothing but its row's end, and so can be stored by its place.
func (q *queueView) Finishes() bool {
	return q.Result == nil && q.OnFinish == nil && !q.Transactional()
}

// ForSuccess is the queue as the statements that store successes see it.
func (q *queueView) ForSuccess() *queueView {
	view := *q
	view.AfterUnknown = q.AtMostOnce()
	return &view
}

// Sequence is where the queue's ids come from.
func (q *queueView) Sequence() string {
	return sqltext.Name(q.Namespace, layout.Sequence(q.Name, "q_id"))
}

// KeyHash is the hash of a key that is given as parameters.
func (q *queueView) KeyHash() string {
	values := make([]string, len(q.Key))
	for i, c := range q.Key {
		values[i] = "(" + c.Insert("sqlc.narg("+c.Param()+")::varchar") + ")"
	}
	return sqltext.KeyHash(values)
}

// ending is what a statement that finishes messages does for on_finish. It is zero without that.
type ending struct {
	Target string
	Unique bool
	State  string // SQL for the state in which the row m is left
	Fills  []fill
	// Optional is set if a parameter can leave the follow-ups out.
	Optional bool
}

// Optionally is the ending of the statement that also stores the outcomes whose follow-ups the database refuses.
func (e ending) Optionally() ending {
	e.Optional = true
	return e
}

type fill struct {
	Column, Value string
	Unique        bool // rows are inserted in its order, so that two workers do not deadlock
}

// Ending describes the follow-up of successes, or of the other outcomes.
func (q *queueView) Ending(success bool) (e ending) {
	if q.OnFinish == nil {
		return e
	}
	target := q.OnFinish.Queue
	e = ending{Target: sqltext.Name(q.Namespace, target.Name), Unique: len(target.Unique) > 0, State: "m.q_state::text"}
	failure := "CASE WHEN m.q_state <> 'cancelled' THEN m.q_errors -> -1 ->> 'error' END"
	if success {
		e.State, failure = "'done'::text", "NULL::text"
	}
	for _, f := range q.OnFinish.Fills {
		value := map[model.Source]string{model.FromID: "m.q_id", model.FromState: e.State, model.FromError: failure}[f.From]
		if f.From == model.FromMessage {
			value = "m." + sqltext.Name(f.Column.Name)
		}
		for _, field := range q.Results {
			if f.From == model.FromResult && field.Name == f.Column.Name {
				if value = field.Insert("NULL"); success {
					value = field.Insert("q_held." + field.Alias())
				}
			}
		}
		e.Fills = append(e.Fills, fill{sqltext.Name(f.Target.Name), value, slices.Contains(target.Unique, f.Target)})
	}
	return e
}
