package admin

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/pg/sqlstate"
)

// window is how many rows one statement of a search looks at.
const window = 20_000

// searcher finds the messages that match a filter, through whichever index suits it.
type searcher struct {
	reader  reader
	layout  layout
	matcher matcher
	unique  uniqueKey
	parts   []Part
}

func newSearcher(q *Queue) *searcher {
	return &searcher{newReader(q), newLayout(q), matcher{q.column}, newUniqueKey(q), q.Parts()}
}

func (s *searcher) check(ctx context.Context, f Filter) error {
	return s.matcher.check(ctx, s.reader, f)
}

// cursor is a place in a list: a state, a part, and the keys of the last row passed in its walk.
type cursor struct {
	State State    `json:"s"`
	Part  int      `json:"p,omitempty"`
	Keys  []string `json:"k"`
	// Unkeyed says that the unique key was no quicker than this walk.
	Unkeyed bool `json:"u,omitempty"`
}

func (c cursor) String() string {
	text, _ := json.Marshal(c) // strings always encode
	return base64.RawURLEncoding.EncodeToString(text)
}

var errCursor = refuse("the cursor is not from a list with this filter; start again without it")

var errEnough = errors.New("the walk has found enough")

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
func search[T any](ctx context.Context, s *searcher, f Filter, at cursor, value string, limit int) ([]passed[T], error) {
	var p params
	match, err := s.matcher.matches(f, &p)
	if err != nil {
		return nil, err
	}
	w := byID
	if at.State != "" {
		w, f.States = s.layout.walk(at.State), []State{at.State}
	}
	if len(f.States) > 0 {
		match = and(s.layout.in(f.States...), match)
	}
	if key := s.unique.fixedBy(f); len(f.IDs) > 0 {
		w.where = p.ids(f.IDs)
	} else if key != nil && s.unique.covers(f.States) {
		if w, err = s.unique.walk(s.matcher, key, &p); err != nil {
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
	rows, err := read[passed[T]](ctx, s.reader, 0, fmt.Sprintf(`
SELECT json_build_object('keys', ARRAY[%[1]s], 'last', m.q_n = %[2]d, 'match', CASE WHEN %[3]s THEN %[4]s END)::text
FROM (
    SELECT m.*, %[5]s, row_number() OVER (ORDER BY %[6]s ROWS UNBOUNDED PRECEDING) AS q_n
    FROM %[7]s AS m WHERE %[8]s ORDER BY %[6]s LIMIT %[2]d
) AS m
WHERE %[3]s OR m.q_n = %[2]d
ORDER BY %[9]s LIMIT %[10]d`,
		strings.Join(texts, ", "), window, match, value, strings.Join(named, ", "), w.order(), s.parts[at.Part].Shown, w.where, strings.Join(names, ", "), limit), p)
	if badData := "22"; len(after) > 0 && strings.HasPrefix(sqlstate.Code(err), badData) {
		return nil, errCursor
	}
	return rows, err
}

// scan calls do after each statement of a search, with a value for each row that matched.
func scan[T any](ctx context.Context, s *searcher, f Filter, value string, do func(stage, part int, found []T) error) error {
	for i, stage := range f.stages() {
		// Messages move between the indexes as workers go on, so with several states only a walk by id passes each once.
		var leg State
		if legs := stage.legs(); len(legs) == 1 {
			leg = legs[0]
		}
		for part := range s.parts {
			for at, more := (cursor{State: leg, Part: part}), true; more; {
				rows, err := search[T](ctx, s, stage, at, value, chunk)
				if err != nil {
					return err
				}
				var found []T
				for _, row := range rows {
					if at.Keys = row.Keys; row.Match != nil {
						found = append(found, *row.Match)
					}
				}
				if err := do(i, part, found); err != nil {
					return err
				}
				more = !ended(rows, chunk)
			}
		}
	}
	return nil
}

// batches passes on the ids that match, up to a chunk at a time.
func (s *searcher) batches(ctx context.Context, f Filter, do func(batch) error) error {
	return scan(ctx, s, f, "m.q_id", func(stage, part int, ids []int64) error {
		if len(ids) == 0 {
			return nil
		}
		return do(batch{stage, part, ids})
	})
}

func (s *searcher) count(ctx context.Context, f Filter, budget time.Duration) (n int64, whole bool, err error) {
	if err := s.check(ctx, f); err != nil {
		return 0, false, err
	}
	if len(f.States) == 0 {
		f.States = s.layout.indexed()
	}
	began := time.Now()
	err = scan(ctx, s, f, "true", func(_, _ int, found []bool) error {
		if n += int64(len(found)); time.Since(began) > budget {
			return errEnough
		}
		return nil
	})
	if errors.Is(err, errEnough) {
		return n, false, nil
	}
	return n, err == nil, err
}

// findByKey returns the ids of a key's messages in every state. It reads the finished
// ones, which the unique index lacks, and no other. It gives up with errEnough if it
// finds a window of them, or takes longer than a budget that is set.
func (s *searcher) findByKey(ctx context.Context, f Filter, budget time.Duration) (ids []int64, err error) {
	f.States = s.layout.indexed()
	began := time.Now()
	err = scan(ctx, s, f, "m.q_id", func(_, _ int, found []int64) error {
		if ids = append(ids, found...); len(ids) > window || budget > 0 && time.Since(began) > budget {
			return errEnough
		}
		return nil
	})
	return ids, err
}
