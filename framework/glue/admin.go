package glue

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/ops/admin"
)

// Texts is a message as the database has it, on its way to its Go type.
type Texts struct {
	Values []pgtype.Text // one for each column that the code knows
	Unfit  error
}

// Admin reads and mends a queue with messages M, parameters P and filters on W.
type Admin[M, P, W any] struct {
	producer *Producer[P]
	decode   func(*Texts) M
	where    func(*Row, *W)
}

// NewAdmin returns the Admin that works through a producer's database.
func NewAdmin[M, P, W any](p *Producer[P], q *Queue[M, P], where func(*Row, *W)) Admin[M, P, W] {
	return Admin[M, P, W]{p, q.Decode, where}
}

// with looks the queue up each time, as a migration may have changed it.
func (a Admin[M, P, W]) with(ctx context.Context, what string, do func(*admin.Queue) error) error {
	p := a.producer
	if p.db == nil {
		return errNoDatabase
	}
	q, err := admin.Open(ctx, p.db, p.namespace, p.queue.Name)
	if err == nil {
		err = do(q)
	}
	return p.failed(what, err)
}

// Get returns one message.
func (a Admin[M, P, W]) Get(ctx context.Context, id int64) (entry framework.Entry[M], err error) {
	err = a.with(ctx, "get from", func(q *admin.Queue) error {
		m, err := q.Get(ctx, id, admin.View{Texts: true})
		if err == nil {
			entry = a.entry(q, &m)
		}
		return err
	})
	return entry, err
}

// List returns a page of messages.
func (a Admin[M, P, W]) List(ctx context.Context, filter framework.Filter[W], page framework.Page) (listing framework.Listing[M], err error) {
	err = a.with(ctx, "list", func(q *admin.Queue) error {
		f, err := a.filter(filter)
		if err != nil {
			return err
		}
		found, err := q.List(ctx, f, admin.Page{Cursor: page.Cursor, Limit: cmp.Or(page.Limit, 100), View: admin.View{Texts: true}})
		listing.Entries, listing.Next = Map(found.Messages, func(m *admin.Message) framework.Entry[M] { return a.entry(q, m) }), found.Next
		return err
	})
	return listing, err
}

// Retry makes one message ready.
func (a Admin[M, P, W]) Retry(ctx context.Context, id int64) error {
	return a.one(ctx, admin.Retry, id)
}

// Cancel cancels one message.
func (a Admin[M, P, W]) Cancel(ctx context.Context, id int64) error {
	return a.one(ctx, admin.Cancel, id)
}

// MarkDone ends an unknown message as a success.
func (a Admin[M, P, W]) MarkDone(ctx context.Context, id int64) error {
	return a.one(ctx, admin.MarkDone, id)
}

// Purge deletes one message.
func (a Admin[M, P, W]) Purge(ctx context.Context, id int64) error {
	return a.one(ctx, admin.Purge, id)
}

// RetryAll is Retry by filter.
func (a Admin[M, P, W]) RetryAll(ctx context.Context, filter framework.Filter[W]) (framework.Changes, error) {
	return a.all(ctx, admin.Retry, filter)
}

// CancelAll is Cancel by filter.
func (a Admin[M, P, W]) CancelAll(ctx context.Context, filter framework.Filter[W]) (framework.Changes, error) {
	return a.all(ctx, admin.Cancel, filter)
}

// PurgeAll is Purge by filter.
func (a Admin[M, P, W]) PurgeAll(ctx context.Context, filter framework.Filter[W]) (framework.Changes, error) {
	return a.all(ctx, admin.Purge, filter)
}

func (a Admin[M, P, W]) one(ctx context.Context, action admin.Action, id int64) error {
	return a.with(ctx, string(action)+" in", func(q *admin.Queue) error {
		tally, err := q.Do(ctx, action, id)
		return cmp.Or(err, tally.Err())
	})
}

func (a Admin[M, P, W]) all(ctx context.Context, action admin.Action, filter framework.Filter[W]) (framework.Changes, error) {
	var tally admin.Tally
	err := a.with(ctx, string(action)+" in", func(q *admin.Queue) error {
		f, err := a.filter(filter)
		if err == nil {
			tally, err = q.Apply(ctx, action, f, nil)
		}
		return errors.Join(err, tally.Err())
	})
	return framework.Changes{Changed: tally.Changed, Stopping: tally.Stopping, Duplicates: tally.Duplicates, Left: tally.Left.Count}, err
}

// SetPaused pauses or resumes the queue.
func (a Admin[M, P, W]) SetPaused(ctx context.Context, paused bool) error {
	return a.with(ctx, "pause or resume", func(q *admin.Queue) error {
		_, err := q.SetPaused(ctx, paused)
		return err
	})
}

// Stats counts the queue's messages.
func (a Admin[M, P, W]) Stats(ctx context.Context) (stats framework.Stats, err error) {
	err = a.with(ctx, "count", func(q *admin.Queue) error {
		s, err := q.Stats(ctx)
		stats = framework.Stats{Counts: map[framework.State]int64{}, Estimated: map[framework.State]bool{}, Wait: s.Wait, Paused: q.PausedAt != nil}
		for state, count := range s.Counts {
			if stats.Counts[framework.State(state)] = count.N; count.Estimated {
				stats.Estimated[framework.State(state)] = true
			}
		}
		return err
	})
	return stats, err
}

func (a Admin[M, P, W]) filter(f framework.Filter[W]) (admin.Filter, error) {
	out := admin.Filter{
		States: Map(f.States, func(s *framework.State) admin.State { return admin.State(*s) }),
		Error:  f.Error, EnqueuedBefore: f.EnqueuedBefore, EnqueuedAfter: f.EnqueuedAfter,
	}
	var row Row
	a.where(&row, &f.Where)
	for i, value := range row.Values {
		if value.Valid {
			out.Where = append(out.Where, admin.Condition{Column: a.producer.queue.Columns[i], Op: admin.Equal, Value: value.String})
		}
	}
	return out, row.Err
}

func (a Admin[M, P, W]) entry(q *admin.Queue, m *admin.Message) framework.Entry[M] {
	texts := Texts{Values: Map(a.producer.queue.Columns, func(name *string) pgtype.Text {
		i := slices.IndexFunc(q.Columns, func(c admin.Column) bool { return c.Name == *name })
		if i < 0 || m.Values[i] == nil {
			return pgtype.Text{}
		}
		return pgtype.Text{String: *m.Values[i], Valid: true}
	})}
	entry := framework.Entry[M]{
		Message: a.decode(&texts), ID: m.ID, State: framework.State(m.State), Attempt: m.Attempt, EnqueuedAt: m.EnqueuedAt, DueAt: m.DueAt,
		Errors: Map(m.Errors, func(f *admin.Failure) framework.Failure { return framework.Failure(*f) }),
	}
	if entry.Unfit = texts.Unfit; m.FinishedAt != nil {
		entry.FinishedAt = *m.FinishedAt
	}
	return entry
}
