package admin

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// key returns the conditions with which a filter fixes each column of the unique key, or none.
func (q *Queue) key(f Filter) (conditions []Condition) {
	for _, column := range q.Among(q.Options["unique"]) {
		i := slices.IndexFunc(f.Where, func(c Condition) bool { return c.Column == column.Name && c.Op == Equal })
		if i < 0 {
			return nil
		}
		conditions = append(conditions, f.Where[i])
	}
	return conditions
}

// holdsKeys reports whether the unique index has every message that is in some states, or in any.
func (q *Queue) holdsKeys(states []State) bool {
	return q.Has("unique_while") || len(states) > 0 && !slices.ContainsFunc(states, func(s State) bool { return s.finished() && s != Unknown })
}

// keyWalk goes through the unique index, to the one message that holds a key.
func (q *Queue) keyWalk(conditions []Condition, p *params) (walk, error) {
	var parts []string
	if !q.Has("unique_while") {
		parts = append(parts, "m.q_state IN ('queued', 'unknown')")
	}
	for _, c := range conditions {
		// As text, a column of char(n) would be hidden from its index.
		if column, _ := q.column(c.Column); column.Base == "char" && !column.Array {
			parts = append(parts, "m."+sqltext.Name(c.Column)+" = "+p.add(c.Value, "bpchar"))
			continue
		}
		part, err := q.condition(c, p)
		if err != nil {
			return walk{}, err
		}
		parts = append(parts, part)
	}
	return walk{and(parts...), []key{hiddenID}}, nil
}

// findByKey returns the ids of a key's messages in every state. It reads the finished
// ones, which the unique index lacks, and no other. It gives up with errEnough if it
// finds a window of them, or takes longer than a budget that is set.
func (q *Queue) findByKey(ctx context.Context, f Filter, budget time.Duration) (ids []int64, err error) {
	// Without retain no index has done messages, and there are none but leftovers.
	f.States = slices.DeleteFunc(States(), func(s State) bool { return s == Done && !q.Has("retain") })
	began := time.Now()
	err = scan(ctx, q, f, "m.q_id", func(_, _ int, found []int64) error {
		if ids = append(ids, found...); len(ids) > window || budget > 0 && time.Since(began) > budget {
			return errEnough
		}
		return nil
	})
	return ids, err
}

// narrowToKey gives a list by id the ids that it would find, if it is of one key's
// messages. If that takes too long, the cursor keeps later pages from trying again.
func (q *Queue) narrowToKey(ctx context.Context, f *Filter, at *cursor, budget time.Duration) (none bool, err error) {
	if len(f.States) > 0 || len(f.IDs) > 0 || at.Unkeyed || q.key(*f) == nil || q.holdsKeys(nil) {
		return false, nil
	}
	ids, err := q.findByKey(ctx, *f, budget)
	if at.Unkeyed = errors.Is(err, errEnough); at.Unkeyed {
		return false, nil
	}
	f.IDs = ids
	return len(ids) == 0, err
}
