package admin

import (
	"context"
	"fmt"
	"strings"

	"github.com/qgen-go/qgen/internal/pg/sqlstate"
)

// window is how many rows one statement of a search looks at.
const window = 20_000

// passed is a row that matched, or the last of a window.
type passed[T any] struct {
	Keys  []string `json:"keys"`
	Last  bool     `json:"last"`
	Match *T       `json:"match"`
}

// ended reports whether a search came to the end of its walk.
func ended[T any](rows []passed[T], limit int) bool {
	return len(rows) < limit && (len(rows) == 0 || !rows[len(rows)-1].Last)
}

// search looks at one window of a walk, and returns a value for up to limit rows that match.
func search[T any](ctx context.Context, q *Queue, f Filter, at cursor, value string, limit int) ([]passed[T], error) {
	var p params
	match, err := q.matches(f, &p)
	if err != nil {
		return nil, err
	}
	w := byID
	if at.State != "" {
		w, f.States = q.walk(at.State), []State{at.State}
	}
	if len(f.States) > 0 {
		match = and(q.in(f.States...), match)
	}
	if key := q.key(f); len(f.IDs) > 0 {
		w.where = p.ids(f.IDs)
	} else if key != nil && q.holdsKeys(f.States) {
		if w, err = q.keyWalk(key, &p); err != nil {
			return nil, err
		}
	}
	if len(at.Keys) != 0 && len(at.Keys) != len(w.keys) {
		return nil, errCursor
	}
	var named, names, texts, after []string
	for i, k := range w.keys {
		name := fmt.Sprintf("q_key_%d", i)
		named, names, texts = append(named, k.sql+" AS "+name), append(names, "m."+name), append(texts, "m."+name+"::text")
		if len(at.Keys) > 0 {
			after = append(after, p.add(at.Keys[i], k.sqlType))
		}
	}
	if len(after) > 0 {
		// The first key alone bounds an index that lacks the others.
		w.where = and(w.where, w.keys[0].sql+" >= "+after[0], "("+w.order()+") > ("+strings.Join(after, ", ")+")")
	}
	rows, err := read[passed[T]](ctx, q, 0, fmt.Sprintf(`
SELECT json_build_object('keys', ARRAY[%[1]s], 'last', m.q_n = %[2]d, 'match', CASE WHEN %[3]s THEN %[4]s END)::text
FROM (
    SELECT m.*, %[5]s, row_number() OVER (ORDER BY %[6]s ROWS UNBOUNDED PRECEDING) AS q_n
    FROM %[7]s AS m WHERE %[8]s ORDER BY %[6]s LIMIT %[2]d
) AS m
WHERE %[3]s OR m.q_n = %[2]d
ORDER BY %[9]s LIMIT %[10]d`,
		strings.Join(texts, ", "), window, match, value, strings.Join(named, ", "), w.order(), q.Parts()[at.Part].From, w.where, strings.Join(names, ", "), limit), p)
	if badData := "22"; len(after) > 0 && strings.HasPrefix(sqlstate.Code(err), badData) {
		return nil, errCursor
	}
	return rows, err
}
