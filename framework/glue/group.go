package glue

import (
	"context"
	"fmt"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/enqueue"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// Groups opens and seals the groups of a client's queue.
type Groups struct{ client *Client }

// Completion prepares a message for Seal, whether or not its own queue has groups.
func (g Groups) Completion(message *Row) framework.Completion {
	return framework.Completion(g.client.queue.Completion(message))
}

// Open makes a group.
func (g Groups) Open(ctx context.Context) (int64, error) {
	if g.client.sender.db == nil {
		return 0, errNoDatabase
	}
	id, err := gen.New(g.client.sender.db).OpenGroup(ctx, gen.OpenGroupParams{Namespace: g.client.queue.Namespace, Name: g.client.queue.Name})
	return id, g.client.failed("open a group of", err)
}

// Seal closes a group, and says what to enqueue when it has finished.
func (g Groups) Seal(ctx context.Context, group int64, then framework.Completion) error {
	if g.client.sender.db == nil {
		return errNoDatabase
	}
	return g.client.failed("seal a group of", g.seal(ctx, group, enqueue.Completion(then)))
}

func (g Groups) seal(ctx context.Context, group int64, then enqueue.Completion) error {
	queue, message, err := then.Store(ctx, g.client.sender.db, g.client.queue.Namespace)
	if err != nil {
		return err
	}
	sealed, err := gen.New(g.client.sender.db).SealGroup(ctx, gen.SealGroupParams{
		Namespace: g.client.queue.Namespace, Name: g.client.queue.Name, ID: group, ThenQueue: queue, ThenMessage: string(message),
	})
	if err == nil && len(sealed) == 0 {
		return fmt.Errorf("group %d is sealed already, or is not one of this queue's", group)
	}
	return err
}

// Failures counts the members that finished without success.
func (g Groups) Failures(ctx context.Context, group int64) (int64, error) {
	if g.client.sender.db == nil {
		return 0, errNoDatabase
	}
	n, err := g.client.queue.Statements.Failures(ctx, txn.Replanned(g.client.sender.db), group)
	return n, g.client.failed("count the failures in a group of", err)
}

// Progress counts the members that are left, done and failed.
func (g Groups) Progress(ctx context.Context, group int64) (framework.GroupProgress, error) {
	if g.client.sender.db == nil {
		return framework.GroupProgress{}, errNoDatabase
	}
	progress, err := admin.GroupProgress(ctx, g.client.sender.db, g.client.queue.Namespace, g.client.queue.Name, group)
	return framework.GroupProgress(progress), g.client.failed("read the progress of a group of", err)
}
