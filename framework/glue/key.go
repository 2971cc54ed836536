package glue

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// Key changes what is set for one key of a client's queue.
type Key struct {
	client *Client
	values *Row
}

// Key is for a queue that declares one.
func (c *Client) Key(values *Row) Key { return Key{c, values} }

func texts(values *Row) []string {
	return Map(values.Values, func(v *pgtype.Text) string { return v.String })
}

func (k Key) change(ctx context.Context, what string, change admin.KeyChange) error {
	if k.values.Err != nil {
		return k.client.failed(what, k.values.Err)
	}
	return k.client.with(ctx, what, func(q *admin.Queue) error {
		key, err := q.Key(ctx, texts(k.values))
		if err == nil {
			err = q.ChangeKey(ctx, key, change)
		}
		return err
	})
}

// SetWeight stores its weight.
func (k Key) SetWeight(ctx context.Context, weight int) error {
	return k.change(ctx, "set a key's weight in", admin.KeyChange{Weight: &weight})
}

// SetConcurrency stores a number in place of the declared key_concurrency.
func (k Key) SetConcurrency(ctx context.Context, n int) error {
	return k.change(ctx, "set a key's concurrency in", admin.KeyChange{Concurrency: admin.To(n)})
}

// ResetConcurrency goes back to the declared one.
func (k Key) ResetConcurrency(ctx context.Context) error {
	return k.change(ctx, "reset a key's concurrency in", admin.KeyChange{Concurrency: admin.Unset[int]()})
}

// SetPaused pauses or resumes it.
func (k Key) SetPaused(ctx context.Context, paused bool) error {
	return k.change(ctx, "pause or resume a key of", admin.KeyChange{Paused: &paused})
}

// SharedLimit changes a limit. Each method takes a key, or nil for the limit as a whole.
type SharedLimit struct{ client Client }

// NewSharedLimit returns the part of a generated client for one limit.
func NewSharedLimit(s Sender, namespace, name string) SharedLimit {
	l := SharedLimit{Client{sender: s}}
	l.client.queue.Namespace, l.client.queue.Name = namespace, name
	return l
}

func (l *SharedLimit) change(ctx context.Context, values *Row, change admin.LimitChange) error {
	c := &l.client
	if c.sender.db == nil {
		return errNoDatabase
	}
	limit, err := admin.OpenLimit(ctx, c.sender.db, c.queue.Namespace, c.queue.Name)
	var key *admin.Key
	if err == nil && values != nil {
		if err = values.Err; err == nil {
			key, err = limit.Key(ctx, texts(values))
		}
	}
	if err == nil {
		err = limit.Change(ctx, key, change)
	}
	return c.failed("change the limit", err)
}

// SetRate stores a rate.
func (l *SharedLimit) SetRate(ctx context.Context, key *Row, count int, per time.Duration) error {
	if _, err := perSecond(count, per); err != nil {
		return l.client.failed("change the limit", err)
	}
	return l.change(ctx, key, admin.LimitChange{Rate: admin.To(admin.Pace{Count: int64(count), Seconds: per.Seconds()})})
}

// ResetRate forgets it.
func (l *SharedLimit) ResetRate(ctx context.Context, key *Row) error {
	return l.change(ctx, key, admin.LimitChange{Rate: admin.Unset[admin.Pace]()})
}

// SetConcurrency stores a number of handlers.
func (l *SharedLimit) SetConcurrency(ctx context.Context, key *Row, n int) error {
	return l.change(ctx, key, admin.LimitChange{Concurrency: admin.To(n)})
}

// ResetConcurrency forgets it.
func (l *SharedLimit) ResetConcurrency(ctx context.Context, key *Row) error {
	return l.change(ctx, key, admin.LimitChange{Concurrency: admin.Unset[int]()})
}
