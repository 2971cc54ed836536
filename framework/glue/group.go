package glue

import (
	"context"
	"fmt"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/enqueue"
	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// Completion prepares a message for SealGroup.
func (p *Producer[P]) Completion(params P) framework.Completion {
	return framework.Completion(p.queue.Completion(params))
}

// OpenGroup makes a group.
func (p *Producer[P]) OpenGroup(ctx context.Context) (int64, error) {
	if p.db == nil {
		return 0, errNoDatabase
	}
	id, err := gen.New(p.db).OpenGroup(ctx, gen.OpenGroupParams{Namespace: p.namespace, Name: p.queue.Name})
	return id, p.failed("open a group of", err)
}

// SealGroup closes a group, and says what to enqueue when it has finished.
func (p *Producer[P]) SealGroup(ctx context.Context, group int64, then framework.Completion) error {
	if p.db == nil {
		return errNoDatabase
	}
	return p.failed("seal a group of", p.seal(ctx, group, enqueue.Completion(then)))
}

func (p *Producer[P]) seal(ctx context.Context, group int64, then enqueue.Completion) error {
	queue, message, err := then.Store(ctx, p.db, p.namespace)
	if err != nil {
		return err
	}
	sealed, err := gen.New(p.db).SealGroup(ctx, gen.SealGroupParams{
		Namespace: p.namespace, Name: p.queue.Name, ID: group, ThenQueue: queue, ThenMessage: string(message),
	})
	if err == nil && len(sealed) == 0 {
		return fmt.Errorf("group %d is sealed already, or is not one of this queue's", group)
	}
	return err
}

// GroupFailures counts the members that finished without success.
func (p *Producer[P]) GroupFailures(ctx context.Context, group int64) (int64, error) {
	if p.db == nil {
		return 0, errNoDatabase
	}
	n, err := p.queue.Statements.Failures(ctx, txn.Replanned(p.db), group)
	return n, p.failed("count the failures in a group of", err)
}
