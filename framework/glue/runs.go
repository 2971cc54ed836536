package glue

import (
	"context"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// Runs is the part of a client for a queue with signals or a checkpoint.
type Runs struct{ client *Client }

// Runs is for a queue that declares signals.
func (c *Client) Runs() Runs { return Runs{c} }

// Signal sends a signal.
func (r Runs) Signal(ctx context.Context, id int64, name string, v Value) error {
	c := r.client
	if c.sender.db == nil {
		return errNoDatabase
	}
	err := v.err
	if err == nil {
		err = admin.Signal{Namespace: c.queue.Namespace, Queue: c.queue.Name, Run: id, Name: name, Value: v.json, Notify: c.queue.Notices.Due}.Send(ctx, c.sender.db)
	}
	return c.failed("signal", err)
}

// StoredCheckpoint reads the checkpoint of a message.
func StoredCheckpoint[T any](ctx context.Context, c *Client, f *Fields[T], id int64) (value T, err error) {
	err = c.with(ctx, "read a checkpoint of", func(q *admin.Queue) error {
		stored, err := q.Checkpoint(ctx, id)
		if err == nil {
			value, err = decodeValue(f, stored)
		}
		return err
	})
	return value, err
}
