package mover

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/admin"
	"github.com/qgen-go/qgen/internal/load"
	"github.com/qgen-go/qgen/internal/sqltext"
	"github.com/qgen-go/qgen/internal/txn"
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
func (m *mover) batch(ctx context.Context, w *walk, targets targets, left stays) (more bool, err error) {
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
			left.add(j.Kind, Stay{Reason: why.reason, Count: 1, Unfit: true, Examples: []Example{{j.ID, why.detail}}})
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
	switch refused := load.RefusalOf(err); {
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
func insert(ctx context.Context, db gen.DBTX, q *admin.Queue, messages []message) ([]int64, error) {
	db = txn.Replanned(db)
	rows, _ := db.Query(ctx, fmt.Sprintf("SELECT %s FROM generate_series(1, %d) ORDER BY 1", q.NextID(), len(messages)))
	ids, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err != nil {
		return nil, err
	}
	names, values, texts, args := []string{"q_id"}, []string{"q_id"}, []string{"unnest($1::bigint[]) AS q_id"}, []any{ids}
	for i, c := range slices.Concat(q.Columns, ownColumns(q)) {
		column := make([]*string, len(messages))
		for row, m := range messages {
			column[row] = m.values[i]
		}
		name := sqltext.Name(c.Name)
		value := c.FromText("q_text." + name)
		if c.Name == "q_due_at" { // workers do not look for a message that appears in the past
			value = "greatest(" + value + ", (SELECT clock_timestamp()))"
		}
		names, values, args = append(names, name), append(values, value), append(args, column)
		texts = append(texts, fmt.Sprintf("unnest($%d::text[]) AS %s", len(args), name))
	}
	rows, _ = db.Query(ctx, fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM (SELECT %s) AS q_text ON CONFLICT DO NOTHING RETURNING q_id",
		q.Table(), strings.Join(names, ", "), strings.Join(values, ", "), strings.Join(texts, ", ")), args...)
	return pgx.CollectRows(rows, func(row pgx.CollectableRow) (int64, error) {
		id, err := pgx.RowTo[int64](row)
		if i, ok := slices.BinarySearch(ids, id); ok || err != nil {
			return messages[i].ID, err
		}
		return 0, errors.New("a trigger on " + q.Table() + " changes the ids of messages; remove it")
	})
}
