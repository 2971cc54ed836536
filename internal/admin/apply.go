package admin

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/notice"
	"github.com/qgen-go/qgen/internal/plaintext"
	"github.com/qgen-go/qgen/internal/sqlstate"
)

const (
	// chunk is how many messages one transaction changes.
	chunk = 2000
	// patience is how long the rows of a chunk that others have locked are tried again.
	patience = 3 * time.Second
)

// Tally is what an action has done.
type Tally struct {
	Changed int64
	// Stopping counts those of Changed that were running, and whose handlers are asked to stop.
	Stopping int64
	// Duplicates counts messages that were not retried, as another holds their unique key.
	Duplicates int64
}

// Do does an action to one message. It refuses one in a state that the action is not for.
func (q *Queue) Do(ctx context.Context, a Action, id int64) (Tally, error) {
	tally, err := q.Apply(ctx, a, Filter{IDs: []int64{id}, States: a.Allowed()}, nil)
	if err != nil || tally.Changed > 0 {
		return tally, err
	}
	if tally.Duplicates > 0 {
		return tally, refuse("message %d has the same (%s) as one that is queued or unknown; cancel that one first, or leave this one", id, q.Options["unique"])
	}
	m, err := q.Get(ctx, id)
	if err != nil {
		return tally, err
	}
	return tally, refuse("message %d is %s, and %s is for one that is %s", id, m.State, a, plaintext.Either(a.Allowed()))
}

// Apply does an action to the messages that match, a chunk in each transaction,
// and calls progress, if it is not nil, after each. It leaves alone those that
// are enqueued meanwhile. If it fails, the tally says what stays done.
func (q *Queue) Apply(ctx context.Context, a Action, f Filter, progress func(Tally)) (tally Tally, err error) {
	if f, err = q.narrow(ctx, a, f); err != nil {
		return tally, err
	}
	var followUp *Queue
	if q.Has("on_finish") && (a == Cancel || a == MarkDone) {
		if followUp, err = Open(ctx, q.db, q.Namespace, q.Options["on_finish"]); err != nil {
			return tally, err
		}
	}
	var locked []int64
	err = q.each(ctx, f, func(part Part, ids []int64) (err error) {
		// To wait for one row while holding others could deadlock with a worker.
		for began, pause := time.Now(), time.Millisecond; ; pause = min(2*pause, patience/10) {
			if ids, err = q.change(ctx, a, f, part, ids, followUp, &tally); err != nil || len(ids) == 0 || time.Since(began) > patience {
				break
			}
			time.Sleep(pause)
		}
		if locked = append(locked, ids...); progress != nil {
			progress(tally)
		}
		return err
	})
	if err == nil && len(locked) > 0 {
		err = refuse("other transactions kept %d of the messages locked, such as %d, and those were left as they are; try again once they have ended. "+
			"A transactional handler at repeatable read or serializable locks its message until it returns or times out", len(locked), locked[0])
	}
	return tally, err
}

// Count counts the messages that Apply would take, but stops once it has passed most.
func (q *Queue) Count(ctx context.Context, a Action, f Filter, most int64) (n int64, all bool, err error) {
	if f, err = q.narrow(ctx, a, f); err != nil {
		return 0, false, err
	}
	enough := &RefusalError{}
	err = q.each(ctx, f, func(_ Part, ids []int64) error {
		if n += int64(len(ids)); n > most {
			return enough
		}
		return nil
	})
	if n > most {
		return most, false, nil
	}
	return n, true, err
}

// narrow gives a filter the states that an action is to take.
func (q *Queue) narrow(ctx context.Context, a Action, f Filter) (Filter, error) {
	if err := q.check(ctx, f); err != nil {
		return f, err
	}
	named := f.States
	if len(named) == 0 {
		named = a.Usual()
	}
	f.States = slices.DeleteFunc(slices.Clone(named), func(s State) bool { return !slices.Contains(a.Allowed(), s) })
	if len(f.States) == 0 {
		return f, refuse("%s is for messages that are %s; name one or more of those states", a, plaintext.Either(a.Allowed()))
	}
	return f, nil
}

// each passes the ids that match to do, in chunks. Messages move between
// the indexes as workers go on, so only a walk by id is sure to pass each once.
func (q *Queue) each(ctx context.Context, f Filter, do func(part Part, ids []int64) error) error {
	newest, err := read[int64](ctx, q, 0, fmt.Sprintf("SELECT coalesce(max(q_id), %d)::text FROM %s", int64(math.MinInt64+1), q.Table()), nil)
	if err != nil {
		return err
	}
	legs := q.legs(f)
	if len(legs) > 1 || !legs[0].failed() {
		legs = []State{""}
	}
	parts := q.Parts()
	for i := range len(legs) * len(parts) {
		for at, more := (cursor{State: legs[i/len(parts)], Part: i % len(parts)}), true; more; {
			rows, err := search[int64](ctx, q, f, at, "m.q_id", chunk)
			if err != nil {
				return err
			}
			more = !ended(rows, chunk)
			var ids []int64
			for _, row := range rows {
				at.Keys = row.Keys
				if id, _ := strconv.ParseInt(row.Keys[0], 10, 64); id > newest[0] {
					more = false
				} else if row.Match != nil {
					ids = append(ids, id)
				}
			}
			if len(ids) > 0 {
				if err := do(parts[at.Part], ids); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// change does the action to those of some rows that still match, and returns the ids of any that were locked.
func (q *Queue) change(ctx context.Context, a Action, f Filter, part Part, ids []int64, followUp *Queue, tally *Tally) (busy []int64, err error) {
	var locked []int64
	f.IDs = ids
	var running []bool
	transaction := func(db gen.DBTX) error {
		var p, chosen params
		busy = nil
		match, err := q.matches(f, &p)
		if err != nil {
			return err
		}
		matching := fmt.Sprintf("SELECT m.q_id::text FROM %s AS m WHERE %s", q.Table(), and(part.pin, match, q.in(f.States...)))
		if locked, err = query[int64](ctx, db, matching+" FOR UPDATE SKIP LOCKED", p); err == nil && len(locked) < len(ids) {
			slices.Sort(locked)
			busy, err = query[int64](ctx, db, matching, p)
			busy = slices.DeleteFunc(busy, func(id int64) bool {
				_, ours := slices.BinarySearch(locked, id)
				return ours
			})
		}
		if running = nil; err != nil || len(locked) == 0 {
			return err
		}
		sql := q.statement(a, part, chosen.ids(locked), followUp)
		if running, err = query[bool](ctx, db, sql, chosen); err != nil {
			return err
		}
		if followUp != nil {
			err = q.notify(ctx, db, notice.Work, followUp.Name)
		}
		if err == nil && a == Retry {
			err = q.notify(ctx, db, notice.Work, q.Name)
		} else if err == nil && slices.Contains(running, true) {
			err = q.notify(ctx, db, notice.Steer, q.Name)
		}
		return err
	}
	// A twin can be enqueued at any moment, and the next try sees it.
	const tries = 5
	for range tries {
		if err = q.db.Atomically(ctx, transaction); sqlstate.Code(err) != sqlstate.UniqueViolation && sqlstate.Code(err) != sqlstate.Deadlock {
			break
		}
	}
	if err != nil {
		return nil, err
	}
	tally.Changed += int64(len(running))
	tally.Duplicates += int64(len(locked) - len(running))
	for _, is := range running {
		if is && a == Cancel {
			tally.Stopping++
		}
	}
	return busy, nil
}
