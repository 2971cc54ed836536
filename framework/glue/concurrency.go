package glue

import (
	"context"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// Limit changes one limit on the handlers of a client's queue.
type Limit struct {
	client *Client
	limit  admin.Limit
}

// Concurrency is the limit of each worker.
func Concurrency(c *Client) Limit { return Limit{c, admin.Concurrency} }

// GlobalConcurrency is that of all workers together.
func GlobalConcurrency(c *Client) Limit { return Limit{c, admin.GlobalConcurrency} }

// Set stores a number in place of the declared one.
func (l Limit) Set(ctx context.Context, n int) error {
	return l.client.with(ctx, "set the "+string(l.limit)+" of", func(q *admin.Queue) error { return l.limit.Set(ctx, q, n) })
}

// Reset goes back to the declared one.
func (l Limit) Reset(ctx context.Context) error {
	return l.client.with(ctx, "reset the "+string(l.limit)+" of", func(q *admin.Queue) error { return l.limit.Reset(ctx, q) })
}
