package admin

import (
	"slices"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
	"github.com/qgen-go/qgen/internal/store/period"
)

// uniqueKey is a queue's unique index, as a quick way to a message.
type uniqueKey struct {
	columns  []Column // none if the queue has no such key
	retained bool     // finished messages stay in the index
	indexed  string   // the condition for a row m that is in the index
}

func newUniqueKey(q *Queue) uniqueKey {
	u := uniqueKey{q.Among(q.Options["unique"]), q.Has("unique_while") || q.Has("unique_per"), "true"}
	if !u.retained {
		u.indexed = "m.q_state IN ('queued', 'unknown')"
	} else if q.Has("unique_per") && q.Has("shards") {
		u.indexed = period.InShards(len(q.Shards()))
	}
	return u
}

// fixedBy returns the conditions with which a filter fixes each column of the unique key, or none.
func (u uniqueKey) fixedBy(f Filter) (conditions []Condition) {
	for _, column := range u.columns {
		i := slices.IndexFunc(f.Where, func(c Condition) bool { return c.Column == column.Name && c.Op == Equal })
		if i < 0 {
			return nil
		}
		conditions = append(conditions, f.Where[i])
	}
	return conditions
}

// covers reports whether the unique index has every message that is in some states, or in any.
func (u uniqueKey) covers(states []State) bool {
	return u.retained || len(states) > 0 && !slices.ContainsFunc(states, func(s State) bool { return s.finished() && s != Unknown })
}

// walk goes through the unique index, to the messages that it has for a key.
func (u uniqueKey) walk(m matcher, conditions []Condition, p *params) (walk, error) {
	parts := []string{u.indexed}
	for _, c := range conditions {
		// As text, a column of char(n) would be hidden from its index.
		if column, _ := m.column(c.Column); column.Base == "char" && !column.Array {
			parts = append(parts, "m."+sqltext.Name(c.Column)+" = "+p.add(c.Value, "bpchar"))
			continue
		}
		part, err := m.condition(c, p)
		if err != nil {
			return walk{}, err
		}
		parts = append(parts, part)
	}
	return walk{and(parts...), []key{hiddenID}}, nil
}
