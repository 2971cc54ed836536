package admin

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// A statement of a list returns about mostListed messages at most, of up to largeBytes. A larger one is read alone.
const (
	mostListed = 500
	largeBytes = 64 << 10
)

// Page asks for a part of a list.
type Page struct {
	Cursor string // the Next of the page before, or empty
	Limit  int
	// Budget, if set, ends a search after about this long with what it has found.
	Budget time.Duration
	// In a list, a preview also leaves out all errors but the last.
	View
	// Each, if set, is given the messages as they are read, and the listing keeps none.
	Each func(Message) error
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
	// Unkeyed says that the unique key was no quicker than this walk.
	Unkeyed bool `json:"u,omitempty"`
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
	if none, err := q.narrowToKey(ctx, &f, &at, page.Budget); none || err != nil {
		return found, err
	}
	if page.Each == nil {
		page.Each = func(m Message) error {
			found.Messages = append(found.Messages, m)
			return nil
		}
	}
	for began, room := time.Now(), page.Limit; ; {
		// One more than is wanted shows whether there is a next page.
		wanted := min(room, mostListed) + 1
		rows, err := search[listed](ctx, q, f, at, q.listed(page.View), wanted)
		if err != nil {
			return Listing{}, err
		}
		for _, row := range rows {
			if row.Match != nil {
				if room == 0 {
					found.Next = at.String()
					return found, nil
				}
				if passed, err := q.pass(ctx, f, at, page, *row.Match); err != nil {
					return Listing{}, err
				} else if passed {
					room--
				}
			}
			at.Keys = row.Keys
		}
		if over := ended(rows, wanted); over && at.Part+1 < parts {
			at.Part, at.Keys = at.Part+1, nil
			continue // many small shards must not pass for a large queue
		} else if over {
			next := slices.Index(states, at.State) + 1
			if next == len(states) {
				return found, nil
			}
			at = cursor{State: states[next]}
		}
		if page.Budget > 0 && time.Since(began) > page.Budget {
			found.Next, found.Partial = at.String(), room > 0
			return found, nil
		}
	}
}

// listed is a message or, if it is large, only its id.
type listed struct {
	Message
	Large bool `json:"large"`
}

// listed is the SQL for that.
func (q *Queue) listed(v View) string {
	if v.Preview > 0 {
		return q.message(v, "jsonb_path_query_array(m.q_errors, '$[last]')")
	}
	// Most large ones show without being read. The offset has the others built once.
	stored := "0"
	for _, c := range q.Columns {
		size := "pg_column_size"
		if c.Cast() == "text" || c.Cast() == "bytea" {
			size = "octet_length"
		}
		stored += fmt.Sprintf(" + coalesce(%s(m.%s), 0)::bigint", size, sqltext.Name(c.Name))
	}
	return fmt.Sprintf(`coalesce(CASE WHEN %s <= %[2]d THEN (
    SELECT q_whole FROM (SELECT %[3]s AS q_whole OFFSET 0) AS q_built WHERE octet_length(q_whole::text) <= %[2]d
) END, json_build_object('id', m.q_id, 'large', true))`, stored, largeBytes, q.message(v, "m.q_errors"))
}

// pass gives a page one message. A large one is read now, unless it has ceased to match.
func (q *Queue) pass(ctx context.Context, f Filter, at cursor, page Page, m listed) (passed bool, err error) {
	if m.Large {
		if f.IDs = []int64{m.ID}; at.State != "" {
			f.States = []State{at.State}
		}
		rows, err := search[Message](ctx, q, f, cursor{Part: at.Part}, q.message(page.View, "m.q_errors"), 1)
		if err != nil || len(rows) == 0 {
			return false, err
		}
		m.Message = *rows[0].Match
	}
	page.cut(&m.Message)
	return true, page.Each(m.Message)
}

// legs are the states to walk in turn. The empty one stands for a walk by id.
func (q *Queue) legs(f Filter) []State {
	if len(f.States) == 0 || len(f.IDs) > 0 {
		return []State{""}
	}
	return slices.DeleteFunc(States(), func(s State) bool { return !slices.Contains(f.States, s) })
}
