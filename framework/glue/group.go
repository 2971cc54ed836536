package glue

import (
	"context"
	"errors"
	"fmt"

	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/txn"
)

// Completion is a message that is to be enqueued when a group has finished.
type Completion struct {
	namespace, queue string
	store            func(context.Context, txn.DB) ([]byte, error)
}

// Completion prepares a message for SealGroup.
func (p *Producer[P]) Completion(params P) Completion {
	return Completion{p.namespace, p.queue.Name, func(ctx context.Context, db txn.DB) ([]byte, error) {
		return p.queue.Store(ctx, db, params)
	}}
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
func (p *Producer[P]) SealGroup(ctx context.Context, group int64, then Completion) error {
	if p.db == nil {
		return errNoDatabase
	}
	return p.failed("seal a group of", p.seal(ctx, group, then))
}

func (p *Producer[P]) seal(ctx context.Context, group int64, then Completion) error {
	if then.namespace != p.namespace {
		return errors.New("the completion must come from the Completion method of one of this client's queues")
	}
	message, err := then.store(ctx, p.db)
	if err != nil {
		return fmt.Errorf("its completion for %s: %w", then.queue, err)
	}
	sealed, err := gen.New(p.db).SealGroup(ctx, gen.SealGroupParams{
		Namespace: p.namespace, Name: p.queue.Name, ID: group, ThenQueue: then.queue, ThenMessage: string(message),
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
