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

// with looks the queue up each time, as a migration may have changed it.
func (c *Client) with(ctx context.Context, what string, do func(*admin.Queue) error) error {
	if c.sender.db == nil {
		return errNoDatabase
	}
	q, err := admin.Open(ctx, c.sender.db, c.queue.Namespace, c.queue.Name)
	if err == nil {
		err = do(q)
	}
	return c.failed(what, err)
}

// Waiting is for changing messages before they start.
func (c *Client) Waiting() Waiting { return Waiting{c} }

// Get returns one message.
func (c *Client) Get(ctx context.Context, id int64) (entry framework.Entry[Texts], err error) {
	err = c.with(ctx, "get from", func(q *admin.Queue) error {
		m, err := q.Get(ctx, id, admin.View{Texts: true})
		if err == nil {
			entry = c.entry(q, &m)
		}
		return err
	})
	return entry, err
}

// List returns a page of messages.
func (c *Client) List(ctx context.Context, filter framework.Filter[Row], page framework.Page) (listing framework.Listing[Texts], err error) {
	err = c.with(ctx, "list", func(q *admin.Queue) error {
		f, err := c.filter(filter)
		if err != nil {
			return err
		}
		found, err := q.List(ctx, f, admin.Page{Cursor: page.Cursor, Limit: cmp.Or(page.Limit, 100), View: admin.View{Texts: true}})
		listing.Entries, listing.Next = Map(found.Messages, func(m *admin.Message) framework.Entry[Texts] { return c.entry(q, m) }), found.Next
		return err
	})
	return listing, err
}

// Retry makes one message ready.
func (c *Client) Retry(ctx context.Context, id int64) error {
	return c.one(ctx, admin.Retry, id)
}

// Cancel cancels one message.
func (c *Client) Cancel(ctx context.Context, id int64) error {
	return c.one(ctx, admin.Cancel, id)
}

// MarkDone ends an unknown message as a success.
func (c *Client) MarkDone(ctx context.Context, id int64) error {
	return c.one(ctx, admin.MarkDone, id)
}

// Purge deletes one message.
func (c *Client) Purge(ctx context.Context, id int64) error {
	return c.one(ctx, admin.Purge, id)
}

// RetryAll is Retry by filter.
func (c *Client) RetryAll(ctx context.Context, filter framework.Filter[Row]) (framework.Changes, error) {
	return c.all(ctx, admin.Retry, filter)
}

// CancelAll is Cancel by filter.
func (c *Client) CancelAll(ctx context.Context, filter framework.Filter[Row]) (framework.Changes, error) {
	return c.all(ctx, admin.Cancel, filter)
}

// PurgeAll is Purge by filter.
func (c *Client) PurgeAll(ctx context.Context, filter framework.Filter[Row]) (framework.Changes, error) {
	return c.all(ctx, admin.Purge, filter)
}

func (c *Client) one(ctx context.Context, action admin.Action, id int64) error {
	return c.with(ctx, string(action)+" in", func(q *admin.Queue) error {
		tally, err := q.Do(ctx, action, id)
		return cmp.Or(err, tally.Err())
	})
}

func (c *Client) all(ctx context.Context, action admin.Action, filter framework.Filter[Row]) (framework.Changes, error) {
	var tally admin.Tally
	err := c.with(ctx, string(action)+" in", func(q *admin.Queue) error {
		f, err := c.filter(filter)
		if err == nil {
			tally, err = q.Apply(ctx, action, f, nil)
		}
		return errors.Join(err, tally.Err())
	})
	return framework.Changes{Changed: tally.Changed, Stopping: tally.Stopping, Duplicates: tally.Duplicates, Left: tally.Left.Count}, err
}

// SetPaused pauses or resumes the queue.
func (c *Client) SetPaused(ctx context.Context, paused bool) error {
	return c.with(ctx, "pause or resume", func(q *admin.Queue) error {
		_, err := q.SetPaused(ctx, paused)
		return err
	})
}

// Stats counts the queue's messages.
func (c *Client) Stats(ctx context.Context) (stats framework.Stats, err error) {
	err = c.with(ctx, "count", func(q *admin.Queue) error {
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

func (c *Client) filter(f framework.Filter[Row]) (admin.Filter, error) {
	out := admin.Filter{
		States: Map(f.States, func(s *framework.State) admin.State { return admin.State(*s) }),
		Error:  f.Error, EnqueuedBefore: f.EnqueuedBefore, EnqueuedAfter: f.EnqueuedAfter,
	}
	for i, value := range f.Where.Values {
		if value.Valid {
			out.Where = append(out.Where, admin.Condition{Column: c.queue.Columns[i], Op: admin.Equal, Value: value.String})
		}
	}
	return out, f.Where.Err
}

func (c *Client) entry(q *admin.Queue, m *admin.Message) framework.Entry[Texts] {
	texts := Texts{Values: Map(c.queue.Columns, func(name *string) pgtype.Text {
		i := slices.IndexFunc(q.Columns, func(c admin.Column) bool { return c.Name == *name })
		if i < 0 || m.Values[i] == nil {
			return pgtype.Text{}
		}
		return pgtype.Text{String: *m.Values[i], Valid: true}
	})}
	entry := framework.Entry[Texts]{
		Message: texts, ID: m.ID, State: framework.State(m.State), Attempt: m.Attempt, EnqueuedAt: m.EnqueuedAt, DueAt: m.DueAt,
		Errors: Map(m.Errors, func(f *admin.Failure) framework.Failure { return framework.Failure(*f) }),
	}
	if m.FinishedAt != nil {
		entry.FinishedAt = *m.FinishedAt
	}
	return entry
}
