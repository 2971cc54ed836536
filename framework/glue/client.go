package glue

import (
	"context"
	"errors"
	"fmt"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/enqueue"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// Client is the part of a generated client for one queue. It takes and gives messages in their text form.
type Client struct {
	sender  Sender
	queue   enqueue.Queue
	state   *queueState
	version int
}

func newClient(s Sender, index int, queue enqueue.Queue, version int) Client {
	c := Client{sender: s, queue: queue, state: &s.shared.queues[index], version: version}
	if !s.silent {
		c.queue.Notices = &c.state.notices
	}
	if s.gathers && s.pool != nil {
		c.queue.Gatherer = &c.state.gatherer
	}
	if s.pool != nil && queue.Shards != nil {
		c.queue.Nodes = s.nodes
	}
	if s.hook != nil {
		c.queue.Hook = func(ctx context.Context, count int, next func(context.Context, string) error) error {
			return s.hook(ctx, framework.EnqueueCall{Namespace: queue.Namespace, Queue: queue.Name, Count: count}, next)
		}
	}
	return c
}

// Rates is for a queue that declares rate or key_rate.
func (c *Client) Rates() Rates { return Rates{c} }

// Groups is for a queue that declares groups, or whose messages can complete one.
func (c *Client) Groups() Groups { return Groups{c} }

// Schedules is for a queue that declares cron.
func (c *Client) Schedules() Schedules { return Schedules{c} }

var errNoDatabase = errors.New("qgen: the client has no database; make it with NewClient and a pool, or call WithTx or WithSQL with a transaction")

// Enqueue adds one message.
func (c *Client) Enqueue(ctx context.Context, message *Row, options []framework.EnqueueOption) (framework.Receipt, error) {
	if c.sender.db == nil {
		return framework.Receipt{}, errNoDatabase
	}
	var receipt enqueue.Receipt
	err := c.queue.Hooked(ctx, 1, apply(options), func(ctx context.Context, options enqueue.Options) (err error) {
		receipt, err = c.queue.One(ctx, c.sender.db, message, options)
		return err
	})
	return framework.Receipt(receipt), c.failed("enqueue", err)
}

// EnqueueMany adds all of the messages or none.
func (c *Client) EnqueueMany(ctx context.Context, many Messages, options []framework.EnqueueOption) ([]framework.Receipt, error) {
	if c.sender.db == nil {
		return nil, errNoDatabase
	}
	receipts := make([]framework.Receipt, 0, many.Count)
	err := c.queue.Hooked(ctx, many.Count, apply(options), func(ctx context.Context, options enqueue.Options) error {
		return c.queue.Many(ctx, c.sender.db, many, options, func(receipt enqueue.Receipt) {
			receipts = append(receipts, framework.Receipt(receipt))
		})
	})
	if err != nil {
		return nil, c.failed("enqueue", err)
	}
	return receipts, nil
}

func apply(options []framework.EnqueueOption) (applied enqueue.Options) {
	for _, option := range options {
		if option != nil {
			option(&applied)
		}
	}
	return applied
}

func (c *Client) failed(what string, err error) error {
	if err == nil {
		return nil
	}
	switch sqlstate.Code(err) {
	case sqlstate.InvalidSchemaName, sqlstate.UndefinedTable, sqlstate.UndefinedColumn, sqlstate.UndefinedObject:
		err = fmt.Errorf("the database's schema does not fit this code; run `qgen migrate` or your own migration tool, or deploy newer code: %w", err)
	case sqlstate.UntranslatableCharacter:
		err = fmt.Errorf("%w; %s", err, txn.EncodingRemedy)
	case sqlstate.ReadOnly:
		if c.sender.pool != nil {
			c.sender.pool.Reset() // after a failover, new connections reach the new primary
		}
	}
	return fmt.Errorf("qgen: %s %s: %w", what, c.queue.Name, err)
}
