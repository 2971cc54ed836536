package mover

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// A transaction takes up to so many jobs and about so many bytes. The first is small, as their size is not known.
const (
	firstBatch = 32
	mostJobs   = 1000
	mostBytes  = 4 << 20
)

// A mover that stalls, or waits for a twin's producer, must not keep jobs from River's workers.
const openBatch = `SELECT set_config('idle_in_transaction_session_timeout', '10s', true), set_config('lock_timeout', '5s', true),
	set_config('enable_sort', 'off', true), set_config('jit', 'off', true)`

// message is a job that fits its queue.
type message struct {
	*job
	values []*string // for the queue's columns, and then its own
}

// shipment is the work of one transaction. What it counts holds only if that commits.
type shipment struct {
	*mover
	tx      txn.DB
	moved   []*job
	refused map[*job]refusal
}

// batch moves the next jobs of a walk, and reports whether there were any.
func (m *mover) batch(ctx context.Context, w *walk, targets targets, left leftovers) (more bool, err error) {
	s := shipment{mover: m, refused: map[*job]refusal{}}
	var jobs []*job
	err = m.db.Transact(ctx, func(tx pgx.Tx) (err error) {
		s.tx = txn.Pgx{Beginner: tx}
		if _, err = tx.Exec(ctx, openBatch); err != nil {
			return err
		}
		if jobs, err = m.river.next(ctx, tx, w, !m.DryRun); err != nil {
			return err
		}
		if !m.DryRun {
			return s.ship(ctx, jobs, targets)
		}
		return txn.Trial(ctx, s.tx, func(gen.DBTX) error { return s.ship(ctx, jobs, targets) })
	})
	if err != nil || len(jobs) == 0 {
		return false, err
	}
	bytes := 0
	for _, j := range jobs {
		if why, refused := s.refused[j]; refused {
			left.add(j.Kind, Left{Reason: why.reason, Count: 1, Unfit: true, Examples: []Example{{j.ID, why.detail}}})
		}
		bytes += j.bytes
	}
	for _, j := range s.moved {
		m.tally.add(j, targets[j.Kind])
	}
	if m.Progress != nil && len(s.moved) > 0 {
		m.Progress(m.tally.moved)
	}
	w.last, w.limit = jobs[len(jobs)-1], max(1, min(mostJobs, 4*w.limit, mostBytes*len(jobs)/bytes))
	return true, nil
}

func (s *shipment) ship(ctx context.Context, jobs []*job, targets targets) error {
	var queues []*admin.Queue
	byQueue := map[*admin.Queue][]message{}
	for _, j := range jobs {
		t := targets[j.Kind]
		values, why := t.convert(j, s.DropMetadata)
		if why != nil {
			s.refused[j] = *why
			continue
		}
		if byQueue[t.queue] == nil {
			queues = append(queues, t.queue)
		}
		byQueue[t.queue] = append(byQueue[t.queue], message{j, values})
	}
	for _, q := range queues {
		if err := s.transfer(ctx, q, byQueue[q]); err != nil {
			return err
		}
		if err := q.Wake(ctx, s.tx); err != nil {
			return err
		}
	}
	return nil
}

// transfer moves messages. If the database refuses one, it tries halves until that is alone.
func (s *shipment) transfer(ctx context.Context, q *admin.Queue, messages []message) error {
	var added []int64
	err := s.tx.Atomically(ctx, func(db gen.DBTX) (err error) {
		if added, err = insert(ctx, db, q, messages); err != nil || s.DryRun {
			return err
		}
		return s.river.remove(ctx, db, added, q.Table())
	})
	switch refused := sqlstate.BadValue(err); {
	case refused != nil && len(messages) > 1:
		half := len(messages) / 2
		if err := s.transfer(ctx, q, messages[:half]); err != nil {
			return err
		}
		return s.transfer(ctx, q, messages[half:])
	case refused != nil:
		s.refused[messages[0].job] = refusal{"the database refuses its message; mend the job or the declaration", refused.Message}
	case err != nil:
		return err
	default:
		slices.Sort(added)
		for _, m := range messages {
			if _, ok := slices.BinarySearch(added, m.ID); ok {
				s.moved = append(s.moved, m.job)
			} else {
				s.refused[m.job] = refusal{reason: "the queue has a message with the same unique key; cancel the job in River if it is a duplicate"}
			}
		}
	}
	return nil
}

// insert adds messages, and returns the ids of the jobs of those that had no twin.
func insert(ctx context.Context, db gen.DBTX, q *admin.Queue, messages []message) (added []int64, err error) {
	in := admin.Insertion{Own: ownColumns(q)}
	for _, m := range messages {
		in.Rows = append(in.Rows, m.values)
	}
	ids, err := q.Insert(ctx, db, in)
	for i, id := range ids {
		if id != 0 {
			added = append(added, messages[i].ID)
		}
	}
	return added, err
}
