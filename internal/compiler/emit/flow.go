package emit

import (
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/compiler/layout/storage"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/ending"
	"github.com/qgen-go/qgen/internal/store/model"
)

// Levels reports whether the queue has priorities.
func (q *queueView) Levels() bool { return q.Options.Priorities > 1 }

// PerKey reports whether messages wait for room in their key.
func (q *queueView) PerKey() bool { return q.Options.PerKey() > 0 }

// Uses is the SQL for a message's key and cost in each of its limits.
func (q *queueView) Uses() string {
	column := func(c *model.Column) string { return "m." + sqltext.Name(c.Name) }
	var values []string
	for _, use := range q.LimitedBy {
		key, cost := make([]string, len(use.Key)), "1"
		for i, c := range use.Key {
			key[i] = column(c)
		}
		if use.Cost != nil {
			cost = column(use.Cost)
		}
		values = append(values, sqltext.KeyHash(key), cost)
	}
	return strings.Join(values, ", ")
}

// KeyType is the Go type of the queue's key. Where its name is taken, it has none.
func (q *queueView) KeyType() string {
	if q.KeyGoName != "" {
		return q.KeyGoName
	}
	fields := make([]string, len(q.Key))
	for i, c := range q.Key {
		fields[i] = c.GoName + " " + c.MessageType()
	}
	return "struct{ " + strings.Join(fields, "; ") + " }"
}

// Recorded is what Record writes of the end of a lease. In a fair queue a message that is put off waits for its
// key's turn again, unless it holds a place in its key, or has lost a lease and may have to run alone.
func (q *queueView) Recorded() ending.Set {
	set := q.Ending().Failed("q_fenced.q_outcome", "q_fenced.q_now")
	if q.Options.Draws() && !q.PerKey() {
		return set.Rejoining("q_fenced.q_outcome = 'queued' AND q_fenced.q_delay > '0' AND m.q_lapses = 0")
	}
	return set
}

// Blocks reports whether a dead or unknown message keeps its key's room.
func (q *queueView) Blocks() bool { return q.Options.Ordered && !q.Options.ContinueOnDead }

// Awaits reports whether results stay in the table to be read.
func (q *queueView) Awaits() bool { return q.Result != nil && q.Options.Retain > 0 }

// Finishes reports whether a success writes nothing but its row's end, and so can be stored by its place.
func (q *queueView) Finishes() bool {
	return q.Result == nil && q.OnFinish == nil && !q.Transactional() && len(q.Steps) == 0
}

// CompleteWaits reports whether a success is written in its handler's transaction with no look at its row, and so needs no lock beforehand.
func (q *queueView) CompleteWaits() bool {
	return q.Transactional() && q.Result == nil && !q.Options.Replace
}

// Sequence is where the queue's ids come from.
func (q *queueView) Sequence() string {
	return sqltext.Name(q.Namespace, storage.Sequence(q.Name, "q_id"))
}

// KeyHash is the hash of a key that is given as parameters.
func (q *queueView) KeyHash() string {
	values := make([]string, len(q.Key))
	for i, c := range q.Key {
		values[i] = "(" + c.Insert("sqlc.narg("+c.Param()+")::varchar") + ")"
	}
	return sqltext.KeyHash(values)
}

// Ending spells the ends of the queue's messages.
func (q *queueView) Ending() ending.Queue {
	return ending.Queue{Parks: q.PerKey() || q.Options.Draws(), Blocks: q.Blocks(), Claims: q.AtMostOnce()}
}

// Prunes names the statements that delete finished messages.
func (q *queueView) Prunes() (names []string) {
	for i, period := range []time.Duration{q.Options.Retain, q.Options.RetainDead, q.Options.RetainCancelled} {
		if period > 0 {
			names = append(names, []string{"Prune", "DeadPrune", "CancelledPrune"}[i])
		}
	}
	return names
}

// FollowUp describes the queue's on_finish or on_failure message. A result comes from Complete's q_fenced.
func (q *queueView) FollowUp(link *model.FollowUp) *ending.FollowUp {
	target := link.Queue
	f := &ending.FollowUp{Table: sqltext.Name(q.Namespace, target.Name), Unique: storage.Names(target.Unique), OnFailure: link == q.OnFailure}
	for _, declared := range link.Fills {
		fill := ending.Fill{Column: declared.Target.Name, From: declared.From}
		if declared.From == ending.FromMessage {
			fill.Source = declared.Column.Name
		}
		for _, field := range q.Results {
			if declared.From == ending.FromResult && field.Name == declared.Column.Name {
				// Without a cast, sqlc looks for the column in the queue's table.
				fill.Source, fill.Null = field.Insert("q_fenced."+field.Alias()), field.Insert("NULL")
			}
		}
		f.Fills = append(f.Fills, fill)
	}
	return f
}
