package admin

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/qgen-go/qgen/internal/sqlstate"
)

// window is how many rows one statement of a search looks at.
const window = 20_000

// Page asks for a part of a list.
type Page struct {
	Cursor string // the Next of the page before, or empty
	Limit  int
	// Budget, if set, ends a search after about this long with what it has found.
	Budget time.Duration
	// Preview, if set, cuts values to so many characters, and leaves out all errors but the last.
	Preview int
}

// Listing is a page of messages.
type Listing struct {
	Messages []Message
	Next     string // empty at the end
	// Partial says that the budget ran out before the page was full; Next goes on searching.
	Partial bool
}

// cursor is a place in a list: a state, a part, and the keys of the last row passed in its walk.
type cursor struct {
	State State    `json:"s"`
	Part  int      `json:"p,omitempty"`
	Keys  []string `json:"k"`
}

func (c cursor) String() string {
	text, _ := json.Marshal(c) // strings always encode
	return base64.RawURLEncoding.EncodeToString(text)
}

var errCursor = refuse("the cursor is not from a list with this filter; start again without it")

// List returns the messages that match, state by state. Those that are still to
// run come in the order in which they are due, and done ones as they finished.
// The others, and all if the filter names no state, come by id. Each shard's come in turn.
func (q *Queue) List(ctx context.Context, f Filter, page Page) (found Listing, err error) {
	if page.Limit < 1 {
		return found, refuse("a page holds at least 1 message, not %d", page.Limit)
	}
	if err := q.check(ctx, f); err != nil {
		return found, err
	}
	states, parts := q.legs(f), len(q.Parts())
	at := cursor{State: states[0]}
	if page.Cursor != "" {
		text, err := base64.RawURLEncoding.DecodeString(page.Cursor)
		if err != nil || json.Unmarshal(text, &at) != nil || !slices.Contains(states, at.State) || at.Part < 0 || at.Part >= parts {
			return found, errCursor
		}
	}
	for began := time.Now(); ; {
		// One more than is wanted shows whether there is a next page.
		wanted := page.Limit - len(found.Messages) + 1
		rows, err := search[Message](ctx, q, f, at, q.message(page.Preview), wanted)
		if err != nil {
			return Listing{}, err
		}
		for _, row := range rows {
			if row.Match != nil {
				if len(found.Messages) == page.Limit {
					found.Next = at.String()
					return found, nil
				}
				found.Messages = append(found.Messages, *row.Match)
			}
			at.Keys = row.Keys
		}
		if over := ended(rows, wanted); over && at.Part+1 < parts {
			at = cursor{State: at.State, Part: at.Part + 1}
			continue // many small shards must not pass for a large queue
		} else if over {
			next := slices.Index(states, at.State) + 1
			if next == len(states) {
				return found, nil
			}
			at = cursor{State: states[next]}
		}
		if page.Budget > 0 && time.Since(began) > page.Budget {
			found.Next, found.Partial = at.String(), len(found.Messages) < page.Limit
			return found, nil
		}
	}
}

// legs are the states to walk in turn. The empty one stands for a walk by id.
func (q *Queue) legs(f Filter) []State {
	if len(f.States) == 0 || len(f.IDs) > 0 {
		return []State{""}
	}
	return slices.DeleteFunc(States(), func(s State) bool { return !slices.Contains(f.States, s) })
}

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
	switch {
	case at.State != "":
		w, match = q.walk(at.State), and(q.in(at.State), match)
	case len(f.States) > 0:
		match = and(q.in(f.States...), match)
	}
	if len(f.IDs) > 0 {
		w.where = p.ids(f.IDs)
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
