package admin

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/store/notice"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

const (
	// chunk is how many messages one transaction changes.
	chunk = 2000
	// patience is how long the rows of a chunk that others have locked are tried again.
	patience = 3 * time.Second
	// longestReason bounds the server's words about a row, which can quote its values.
	longestReason = 500
)

// changer does one action to chunks of messages, and keeps count.
type changer struct {
	queue    *Queue
	searcher *searcher
	action   Action
	followUp *Queue // nil if the action has none
	tally    Tally
	locked   []int64
}

func newChanger(ctx context.Context, q *Queue, s *Selection) (c *changer, err error) {
	if s.action == MarkDone && q.Workflow() {
		return nil, refuse("to mark a run done would skip the steps that are left; settle its step with `qgen settle` or on its page, or cancel it")
	}
	c = &changer{queue: q, searcher: newSearcher(q), action: s.action}
	if err = c.searcher.check(ctx, s.filter); err == nil && q.Has("on_finish") && (s.action == Cancel || s.action == MarkDone) {
		c.followUp, err = Open(ctx, q.db, q.Namespace, q.Options["on_finish"])
	}
	return c, err
}

// run changes the messages of a selection, and calls progress, if it is not nil, after each chunk.
func (c *changer) run(ctx context.Context, s *Selection, progress func(Tally)) (err error) {
	stages, parts := s.filter.stages(), c.searcher.parts
	do := func(b batch) error {
		if b.part >= len(parts) {
			return errDamaged
		}
		err := c.chunk(ctx, stages[b.stage], parts[b.part], b.ids)
		if progress != nil {
			progress(c.tally)
		}
		return err
	}
	if s.named {
		err = s.each(do)
	} else {
		err = c.searcher.batches(ctx, s.filter, do)
	}
	switch {
	case err == nil && len(c.locked) > 0:
		err = refuse("other transactions kept %d of the messages locked, such as %d, and those were left as they are; try again once they have ended. "+
			"A transactional handler at repeatable read or serializable locks its message until it returns or times out", len(c.locked), c.locked[0])
	case err == nil && s.erases:
		err = c.noteLeft(ctx, s.filter)
	}
	return err
}

// noteLeft finds the messages that a purge has not deleted, of those that were enqueued before it.
func (c *changer) noteLeft(ctx context.Context, f Filter) error {
	if f.EnqueuedBefore.IsZero() || f.EnqueuedBefore.After(f.AsOf) {
		f.EnqueuedBefore = f.AsOf
	}
	f.States, f.AsOf = append(slices.Clone(f.States), Running), time.Time{}
	return scan(ctx, c.searcher, f, "json_build_object('id', m.q_id, 'state', "+c.searcher.layout.stateOf()+")", func(_, _ int, left []Message) error {
		for _, m := range left {
			switch {
			case m.State == Running:
				c.tally.Left.add(m.ID, "is running; cancel it, and purge it once it has ended")
			case !slices.ContainsFunc(c.tally.Refused.First, func(n Note) bool { return n.ID == m.ID }):
				c.tally.Left.add(m.ID, "became %s meanwhile; purge again to delete it", m.State)
			}
		}
		return nil
	})
}

// chunk changes those of some rows that still match.
func (c *changer) chunk(ctx context.Context, f Filter, part Part, ids []int64) error {
	ids, err := c.sift(ctx, f, part, ids)
	// To wait for one row while holding others could deadlock with a worker.
	for began, pause := time.Now(), time.Millisecond; err == nil && len(ids) > 0 && time.Since(began) < patience; pause = min(2*pause, patience/10) {
		time.Sleep(pause)
		ids, err = c.sift(ctx, f, part, ids)
	}
	c.locked = append(c.locked, ids...)
	return err
}

// sift halves its way to the rows that the database refuses, and returns the ids of any that were locked.
func (c *changer) sift(ctx context.Context, f Filter, part Part, ids []int64) (busy []int64, err error) {
	f.IDs = ids
	if busy, err = c.change(ctx, f, part, sequel{followUp: c.followUp}); !aboutARow(err) {
		return busy, err
	}
	if len(ids) > 1 {
		if busy, err = c.sift(ctx, f, part, ids[:len(ids)/2]); err != nil {
			return nil, err
		}
		more, err := c.sift(ctx, f, part, ids[len(ids)/2:])
		return append(busy, more...), err
	}
	if c.followUp != nil {
		reason, before := "has no on_finish message, as the database refused that: "+plaintext.Cut(err.Error(), longestReason), c.tally.Changed
		if busy, err = c.change(ctx, f, part, sequel{failure: "it " + reason}); c.tally.Changed > before {
			c.tally.Unfollowed.add(ids[0], "is %s, but %s", map[Action]State{Cancel: Cancelled, MarkDone: Done}[c.action], reason)
		}
		if !aboutARow(err) {
			return busy, err
		}
	}
	c.tally.Refused.add(ids[0], "is left as it is, as the database refused to %s it: %s", c.action, plaintext.Cut(err.Error(), longestReason))
	return nil, nil
}

// aboutARow is [sqlstate.BadValue] for any driver.
func aboutARow(err error) bool {
	return slices.Contains([]string{"22", "23", "54", "P0"}, sqlstate.Class(err))
}

// change does the action in one transaction to those of the filter's ids that still match, and returns any that were locked.
func (c *changer) change(ctx context.Context, f Filter, part Part, end sequel) (busy []int64, err error) {
	q := c.queue
	var locked []int64
	var running []bool
	transaction := func(db gen.DBTX) (err error) {
		if locked, busy, err = c.lock(ctx, db, f, part); err != nil || len(locked) == 0 {
			running = nil
			return err
		}
		var p params
		sql := q.statement(c.action, part, p.ids(locked), end, &p)
		if running, err = query[bool](ctx, db, sql, p); err != nil {
			return err
		}
		if end.followUp != nil {
			err = q.notify(ctx, db, notice.Work, end.followUp.Name)
		}
		if err == nil && c.action == Retry {
			err = q.notify(ctx, db, notice.Work, q.Name)
		} else if err == nil && slices.Contains(running, true) {
			err = q.notify(ctx, db, notice.Control, q.Name)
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
	if q.Has("secret") {
		err = sqlstate.Conceal(err)
	}
	if err != nil {
		return nil, err
	}
	c.tally.Changed += int64(len(running))
	c.tally.Duplicates += int64(len(locked) - len(running))
	c.tally.Moved += int64(len(f.IDs) - len(locked) - len(busy))
	for _, is := range running {
		if is && c.action == Cancel {
			c.tally.Stopping++
		}
	}
	return busy, nil
}

// lock takes the rows that match, and tells them from those that another transaction holds.
func (c *changer) lock(ctx context.Context, db gen.DBTX, f Filter, part Part) (locked, busy []int64, err error) {
	var p params
	match, err := c.searcher.matcher.matches(f, &p)
	if err != nil {
		return nil, nil, err
	}
	matching := fmt.Sprintf("SELECT m.q_id::text FROM %s AS m WHERE %s", c.queue.Table(), and(part.pin, match, c.searcher.layout.in(f.States...)))
	if locked, err = query[int64](ctx, db, matching+" FOR UPDATE SKIP LOCKED", p); err != nil || len(locked) == len(f.IDs) {
		return locked, nil, err
	}
	slices.Sort(locked)
	busy, err = query[int64](ctx, db, matching, p)
	return locked, slices.DeleteFunc(busy, func(id int64) bool {
		_, ours := slices.BinarySearch(locked, id)
		return ours
	}), err
}
