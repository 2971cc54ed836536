package admin

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"time"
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

// lister fills one page.
type lister struct {
	searcher *searcher
	filter   Filter
	page     Page
	legs     []State
	// The SQL for a message that is listed, and for a large one that is read alone.
	brief, whole string

	at    cursor
	room  int
	found Listing
}

func newLister(q *Queue, f Filter, page Page) *lister {
	return &lister{
		searcher: newSearcher(q), filter: f, page: page, legs: f.legs(),
		brief: page.listed(q), whole: page.message(q, "m.q_errors"), room: page.Limit,
	}
}

func (l *lister) list(ctx context.Context) (Listing, error) {
	if err := l.start(ctx); err != nil {
		return Listing{}, err
	}
	if none, err := l.narrowToKey(ctx); none || err != nil {
		return Listing{}, err
	}
	if err := l.fill(ctx); err != nil {
		return Listing{}, err
	}
	return l.found, nil
}

// start checks the request, and goes to where the last page ended.
func (l *lister) start(ctx context.Context) error {
	if l.page.Limit < 1 {
		return refuse("a page holds at least 1 message, not %d", l.page.Limit)
	}
	if err := l.searcher.check(ctx, l.filter); err != nil {
		return err
	}
	if l.at.State = l.legs[0]; l.page.Cursor == "" {
		return nil
	}
	text, err := base64.RawURLEncoding.DecodeString(l.page.Cursor)
	if err != nil || json.Unmarshal(text, &l.at) != nil || !slices.Contains(l.legs, l.at.State) || l.at.Part < 0 || l.at.Part >= len(l.searcher.parts) {
		return errCursor
	}
	return nil
}

// narrowToKey gives a list by id the ids that it would find, if it is of one key's
// messages. If that takes too long, the cursor keeps later pages from trying again.
func (l *lister) narrowToKey(ctx context.Context) (none bool, err error) {
	f, unique := l.filter, l.searcher.unique
	if len(f.States) > 0 || len(f.IDs) > 0 || l.at.Unkeyed || unique.fixedBy(f) == nil || unique.covers(nil) {
		return false, nil
	}
	ids, err := l.searcher.findByKey(ctx, f, l.page.Budget)
	if l.at.Unkeyed = errors.Is(err, errEnough); l.at.Unkeyed {
		return false, nil
	}
	l.filter.IDs = ids
	return len(ids) == 0, err
}

// fill searches until the page is full, the list has ended or the budget is spent.
func (l *lister) fill(ctx context.Context) error {
	for began := time.Now(); ; {
		// One more than is wanted shows whether there is a next page.
		wanted := min(l.room, mostListed) + 1
		rows, err := search[listed](ctx, l.searcher, l.filter, l.at, l.brief, wanted)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if row.Match != nil {
				if l.room == 0 {
					l.found.Next = l.at.String()
					return nil
				}
				if err := l.add(ctx, *row.Match); err != nil {
					return err
				}
			}
			l.at.Keys = row.Keys
		}
		if over := ended(rows, wanted); over && l.at.Part+1 < len(l.searcher.parts) {
			l.at.Part, l.at.Keys = l.at.Part+1, nil
			continue // many small shards must not pass for a large queue
		} else if over {
			next := slices.Index(l.legs, l.at.State) + 1
			if next == len(l.legs) {
				return nil
			}
			l.at = cursor{State: l.legs[next]}
		}
		if l.page.Budget > 0 && time.Since(began) > l.page.Budget {
			l.found.Next, l.found.Partial = l.at.String(), l.room > 0
			return nil
		}
	}
}

// add gives the page one message. A large one is read now, unless it has ceased to match.
func (l *lister) add(ctx context.Context, m listed) error {
	if m.Large {
		f := l.filter
		if f.IDs = []int64{m.ID}; l.at.State != "" {
			f.States = []State{l.at.State}
		}
		rows, err := search[Message](ctx, l.searcher, f, cursor{Part: l.at.Part}, l.whole, 1)
		if err != nil || len(rows) == 0 {
			return err
		}
		m.Message = *rows[0].Match
	}
	l.page.cut(&m.Message)
	if l.room--; l.page.Each != nil {
		return l.page.Each(m.Message)
	}
	l.found.Messages = append(l.found.Messages, m.Message)
	return nil
}
