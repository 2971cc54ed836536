package admin

import (
	"context"
	"math"
	"slices"
	"time"

	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// Do does an action to one message. It refuses one in a state that the action is not for.
func (q *Queue) Do(ctx context.Context, a Action, id int64) (Tally, error) {
	return q.DoAsSeen(ctx, a, id, "", time.Time{})
}

// DoAsSeen is Do for a message that a person saw in a state, and with a [Message.Stamp].
// It refuses one that has run or changed since. Either may be left zero.
func (q *Queue) DoAsSeen(ctx context.Context, a Action, id int64, seen State, stamp time.Time) (Tally, error) {
	f := Filter{IDs: []int64{id}, States: a.Allowed(), AsOf: stamp}
	switch {
	case a == Cancel && slices.Contains(queued(), seen):
		f.States = queued()
	case slices.Contains(f.States, seen):
		f.States = []State{seen}
	}
	tally, err := q.Act(ctx, &Selection{action: a, filter: f}, nil)
	switch {
	case err != nil || tally.Changed > 0:
		return tally, err
	case tally.Refused.Count > 0:
		return tally, tally.Err()
	case tally.Duplicates > 0:
		return tally, refuse("message %d has the same (%s) as one that is queued or unknown; cancel that one first, or leave this one", id, q.Options["unique"])
	}
	m, err := q.Get(ctx, id, View{Preview: 1})
	switch {
	case err != nil:
		return tally, err
	case seen != "" && m.State != seen:
		return tally, refuse("message %d was %s and is now %s; look at it again", id, seen, m.State)
	case slices.Contains(a.Allowed(), m.State):
		return tally, refuse("message %d has run or changed since, and is %s; look at it again", id, m.State)
	}
	return tally, refuse("message %d is %s, and %s is for one that is %s", id, m.State, a, plaintext.Either(a.Allowed()))
}

// Apply does an action to the messages that match when it is called. See [Queue.Act].
func (q *Queue) Apply(ctx context.Context, a Action, f Filter, progress func(Tally)) (Tally, error) {
	most := int64(math.MaxInt64)
	if Dated(a.Takes(f.States)) {
		most = 0 // the work can begin at once
	}
	s, err := q.Select(ctx, a, f, most)
	if err != nil {
		return Tally{}, err
	}
	return q.Act(ctx, s, progress)
}

// Act does its action to the messages of a selection that still are as they were, a
// chunk in each transaction, and calls progress, if it is not nil, after each.
// If it fails, the tally says what stays done.
func (q *Queue) Act(ctx context.Context, s *Selection, progress func(Tally)) (Tally, error) {
	c, err := q.newChanger(ctx, s)
	if err != nil {
		return Tally{}, err
	}
	stages, parts := s.filter.stages(), q.Parts()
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
		err = q.batches(ctx, s.filter, do)
	}
	switch {
	case err == nil && len(c.locked) > 0:
		err = refuse("other transactions kept %d of the messages locked, such as %d, and those were left as they are; try again once they have ended. "+
			"A transactional handler at repeatable read or serializable locks its message until it returns or times out", len(c.locked), c.locked[0])
	case err == nil && s.erases:
		err = q.noteLeft(ctx, s.filter, &c.tally)
	}
	return c.tally, err
}

// noteLeft finds the messages that a purge has not deleted, of those that were enqueued before it.
func (q *Queue) noteLeft(ctx context.Context, f Filter, tally *Tally) error {
	if f.EnqueuedBefore.IsZero() || f.EnqueuedBefore.After(f.AsOf) {
		f.EnqueuedBefore = f.AsOf
	}
	f.States, f.AsOf = append(slices.Clone(f.States), Running), time.Time{}
	return scan(ctx, q, f, "json_build_object('id', m.q_id, 'state', "+q.stateOf()+")", func(_, _ int, left []Message) error {
		for _, m := range left {
			switch {
			case m.State == Running:
				tally.Left.add(m.ID, "is running; cancel it, and purge it once it has ended")
			case !slices.ContainsFunc(tally.Refused.First, func(n Note) bool { return n.ID == m.ID }):
				tally.Left.add(m.ID, "became %s meanwhile; purge again to delete it", m.State)
			}
		}
		return nil
	})
}
