package glue

import (
	"context"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/enqueue"
)

// NewClient returns the client for a sender's queue with the given index.
func NewClient[M, P any](s Sender, index int, q *Queue[M, P]) Client {
	return newClient(s, index, forEnqueue(q), q.Version)
}

func forEnqueue[M, P any](q *Queue[M, P]) enqueue.Queue {
	shards := q.Shards
	if q.Options.Fair && q.Options.Ordered {
		shards = nil // workers learn from the coordinator's locks that no lower id is yet to be committed
	}
	return enqueue.Queue{
		Shards:    shards,
		Namespace: q.Namespace, Name: q.Name, Columns: q.Columns, Statements: q.Producer,
		ExpireAfter: q.Options.ExpireAfter, Priorities: q.Options.Priorities, Groups: q.Options.Groups, Replace: q.Options.Replace, Metadata: q.Options.Metadata,
	}
}

// One encodes a message. The row keeps any error, for the call that takes it.
func One[P any](encode func(*Row, *P), params P) *Row {
	row := new(Row)
	encode(row, &params)
	return row
}

// Many prepares a list of messages.
func Many[P any](encode func(*Row, *P), many []P) Messages {
	return Messages{Count: len(many), Encode: func(row *Row, i int) { encode(row, &many[i]) }}
}

// Filter encodes the values that a filter compares.
func Filter[W any](encode func(*Row, *W), f framework.Filter[W]) framework.Filter[Row] {
	out := framework.Filter[Row]{States: f.States, Error: f.Error, EnqueuedBefore: f.EnqueuedBefore, EnqueuedAfter: f.EnqueuedAfter}
	encode(&out.Where, &f.Where)
	return out
}

// Get is [Client.Get] for messages M.
func Get[M any](ctx context.Context, c *Client, decode func(*Texts) M, id int64) (entry framework.Entry[M], err error) {
	found, err := c.Get(ctx, id)
	if err == nil {
		entry = decodeEntry(decode, &found)
	}
	return entry, err
}

// List is [Client.List] for messages M.
func List[M any](ctx context.Context, c *Client, decode func(*Texts) M, filter framework.Filter[Row], page framework.Page) (framework.Listing[M], error) {
	found, err := c.List(ctx, filter, page)
	listing := framework.Listing[M]{Entries: make([]framework.Entry[M], len(found.Entries)), Next: found.Next}
	for i := range found.Entries {
		listing.Entries[i] = decodeEntry(decode, &found.Entries[i])
	}
	return listing, err
}

func decodeEntry[M any](decode func(*Texts) M, e *framework.Entry[Texts]) framework.Entry[M] {
	message := decode(&e.Message)
	return framework.Entry[M]{
		Message: message, Unfit: e.Message.Unfit, ID: e.ID, State: e.State, Attempt: e.Attempt,
		EnqueuedAt: e.EnqueuedAt, DueAt: e.DueAt, FinishedAt: e.FinishedAt, Errors: e.Errors,
	}
}
