package admin

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/figures"
	"github.com/qgen-go/qgen/internal/store/notice"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

// ParseCondition reads the forms "n=5", "name~smith" and "note is null". All
// after the operator is the value, but for spaces at its ends.
func (q *Queue) ParseCondition(text string) (Condition, error) { return parseCondition(q, text) }

// Get returns one message, or an error that wraps [ErrNoMessage].
func (q *Queue) Get(ctx context.Context, id int64, v View) (Message, error) {
	var p params
	// With the limit, Citus fetches the row and leaves the rest to the coordinator.
	sql := fmt.Sprintf("SELECT %s::text FROM (SELECT %s FROM %s AS m WHERE q_id = %s LIMIT 1) AS m",
		v.message(q, "m.q_errors"), readable(q), q.Table(), p.add(strconv.FormatInt(id, 10), "bigint"))
	found, err := read[Message](ctx, newReader(q), 0, sql, p)
	if err != nil {
		return Message{}, err
	}
	if len(found) == 0 {
		why := "one that is done is deleted, unless the queue declares retain"
		if q.Has("retain") {
			why = "one that is done is kept for " + q.Options["retain"]
		}
		return Message{}, fmt.Errorf("message %d: %w; %s", id, ErrNoMessage, why)
	}
	v.cut(&found[0])
	return found[0], nil
}

// List returns the messages that match, state by state. Those that are still to
// run come in the order in which they are due, and done ones as they finished.
// The others, and all if the filter names no state, come by id. Each shard's come in turn.
func (q *Queue) List(ctx context.Context, f Filter, page Page) (Listing, error) {
	return newLister(q, f, page).list(ctx)
}

// Count counts the messages that match, for about as long as a budget. It reports whether it got through them all.
func (q *Queue) Count(ctx context.Context, f Filter, budget time.Duration) (n int64, whole bool, err error) {
	return newSearcher(q).count(ctx, f, budget)
}

// Stats counts the queue's messages, in a time that does not grow with their number.
func (q *Queue) Stats(ctx context.Context) (Stats, error) { return newCounter(q).count(ctx) }

// Insert adds messages through pgx. It returns the id of each, or zero for one that had a twin.
func (q *Queue) Insert(ctx context.Context, db gen.DBTX, in Insertion) ([]int64, error) {
	return inserter{in, q}.insert(ctx, db)
}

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

// Select finds the messages that an action would take now. Counting stops at most,
// or at an error, with which it returns what it has. The selection then still
// stands for all that match if its states are [Dated], and otherwise for those counted.
func (q *Queue) Select(ctx context.Context, a Action, f Filter, most int64) (*Selection, error) {
	if f.AsOf.IsZero() {
		clock, err := gen.New(q.db).Clock(ctx)
		if err != nil {
			return nil, err
		}
		f.AsOf = clock.Time
	}
	s, err := newSelection(a, f)
	if err != nil {
		return nil, err
	}
	if most == 0 && Dated(s.filter.States) {
		return s, nil
	}
	return s, s.find(ctx, newSearcher(q), most)
}

// Act does its action to the messages of a selection that still are as they were, a
// chunk in each transaction, and calls progress, if it is not nil, after each.
// If it fails, the tally says what stays done.
func (q *Queue) Act(ctx context.Context, s *Selection, progress func(Tally)) (Tally, error) {
	c, err := newChanger(ctx, q, s)
	if err != nil {
		return Tally{}, err
	}
	err = c.run(ctx, s, progress)
	return c.tally, err
}

// SetPaused stops workers from starting the queue's messages, or lets them
// again. Running handlers go on. It reports whether that was a change.
func (q *Queue) SetPaused(ctx context.Context, paused bool) (changed bool, err error) {
	err = q.db.Atomically(ctx, func(db gen.DBTX) error {
		rows, err := gen.New(db).SetPaused(ctx, gen.SetPausedParams{Namespace: q.Namespace, Name: q.Name, Paused: paused})
		if changed = len(rows) > 0; err != nil || !changed {
			return err
		}
		return q.notify(ctx, db, notice.Control, q.Name)
	})
	return changed && err == nil, err
}

// Serving returns what each of the workers that serve the queue is doing in it.
func (q *Queue) Serving(workers []Worker) (serving []figures.Serving) {
	for _, w := range workers {
		for _, s := range w.Queues {
			if w.Namespace == q.Namespace && s.Queue == q.Name {
				serving = append(serving, s)
			}
		}
	}
	return serving
}

// Wake tells workers of new messages, once the transaction of db commits.
func (q *Queue) Wake(ctx context.Context, db gen.DBTX) error {
	return q.notify(ctx, db, notice.Work, q.Name)
}

func (q *Queue) notify(ctx context.Context, db gen.DBTX, kind notice.Kind, queue string) error {
	return gen.New(db).Notify(ctx, gen.NotifyParams{Channel: notice.Channel(q.Namespace), Name: notice.Payload(kind, queue)})
}
