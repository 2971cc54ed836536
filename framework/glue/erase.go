package glue

import (
	"context"
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/ops/admin"
)

// Erase deletes the messages with some values, which encode gives for the client's columns, from every queue
// of its namespace but those that are excepted. It returns how many messages, schedules and groups it has deleted.
func Erase[W any](ctx context.Context, c *Client, encode func(*Row, *W), where W, except []string) (int64, error) {
	if c.sender.db == nil {
		return 0, errNoDatabase
	}
	erased, err := erase(ctx, c, Filter(encode, framework.Filter[W]{Where: where}), except)
	var total int64
	for _, t := range erased {
		total += t.Messages + t.Schedules + t.Groups
	}
	return total, c.failed("erase by the columns of", err)
}

func erase(ctx context.Context, c *Client, filter framework.Filter[Row], except []string) ([]admin.Traces, error) {
	f, err := c.filter(filter)
	if err != nil {
		return nil, err
	}
	queues, err := admin.Queues(ctx, c.sender.db)
	if err != nil {
		return nil, err
	}
	queues = slices.DeleteFunc(queues, func(q *admin.Queue) bool { return q.Namespace != c.queue.Namespace })
	for _, name := range except {
		if !slices.ContainsFunc(queues, func(q *admin.Queue) bool { return q.Name == name }) {
			return nil, fmt.Errorf("%q is to be left out, but %w", name, admin.ErrNoQueue)
		}
	}
	queues = slices.DeleteFunc(queues, func(q *admin.Queue) bool { return slices.Contains(except, q.Name) })
	erasure, err := admin.NewErasure(ctx, c.sender.db, queues, f.Where)
	if err != nil {
		return nil, err
	}
	return erasure.Run(ctx, nil)
}
