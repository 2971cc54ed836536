package glue

import (
	"cmp"
	"context"
	"maps"
	"math"
	"reflect"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/enqueue"
	"github.com/qgen-go/qgen/internal/ops/admin"
)

// Waiting is the part of a [Client] that changes messages before they start.
type Waiting struct{ client *Client }

// Reschedule gives one another due time or priority.
func (w Waiting) Reschedule(ctx context.Context, id int64, options []framework.EnqueueOption) error {
	return w.client.with(ctx, "reschedule in", func(q *admin.Queue) error {
		timing, err := timingOf(options)
		if err == nil {
			_, err = w.in(q).Reschedule(ctx, id, timing)
		}
		return err
	})
}

func timingOf(options []framework.EnqueueOption) (admin.Timing, error) {
	const unset = time.Duration(math.MinInt64 + 1) // tells Delay(0) from none
	o := enqueue.Options{Delay: unset}
	for _, option := range options {
		if option != nil {
			option(&o)
		}
	}
	timing := admin.Timing{At: o.At, Priority: o.Priority}
	if o.Delay != unset {
		timing.Delay = new(o.Delay)
	}
	if o.Delay, o.At, o.Priority = 0, (time.Time{}), nil; !reflect.ValueOf(o).IsZero() {
		return timing, &admin.RefusalError{Reason: "Reschedule takes only Delay, At and Priority; for any other option, cancel the message and enqueue a new one"}
	}
	return timing, nil
}

// Update replaces the values of one.
func (w Waiting) Update(ctx context.Context, id int64, message *Row) error {
	return w.client.with(ctx, "update in", func(q *admin.Queue) error {
		if message.Err != nil {
			return message.Err
		}
		return w.in(q).Update(ctx, id, w.values(message))
	})
}

// CancelByKey cancels the one that holds a unique key.
func (w Waiting) CancelByKey(ctx context.Context, key *Row) error {
	return w.client.with(ctx, "cancel in", func(q *admin.Queue) error {
		if key.Err != nil {
			return key.Err
		}
		tally, err := w.key(q, key).Cancel(ctx)
		return cmp.Or(err, tally.Err())
	})
}

// Lookup returns the message M that holds a unique key.
func Lookup[M any](ctx context.Context, c *Client, decode func(*Texts) M, key *Row) (entry framework.Entry[M], err error) {
	found, err := c.Waiting().lookup(ctx, key)
	if err == nil {
		entry = decodeEntry(decode, &found)
	}
	return entry, err
}

func (w Waiting) lookup(ctx context.Context, key *Row) (entry framework.Entry[Texts], err error) {
	err = w.client.with(ctx, "look up in", func(q *admin.Queue) error {
		if key.Err != nil {
			return key.Err
		}
		m, err := w.key(q, key).Lookup(ctx, admin.View{Texts: true})
		if err == nil {
			entry = w.client.entry(q, &m)
		}
		return err
	})
	return entry, err
}

func (w Waiting) in(q *admin.Queue) admin.Waiting {
	return admin.Waiting{Queue: q, Notify: w.client.queue.Notices.Due}
}

func (w Waiting) values(row *Row) admin.Values {
	values := admin.Values{}
	for i, name := range w.client.queue.Columns {
		if values[name] = nil; row.Values[i].Valid {
			values[name] = &row.Values[i].String
		}
	}
	return values
}

// key takes the columns that the row has values for.
func (w Waiting) key(q *admin.Queue, row *Row) admin.ByKey {
	values := w.values(row)
	maps.DeleteFunc(values, func(_ string, text *string) bool { return text == nil })
	return admin.ByKey{Queue: q, Values: values}
}
