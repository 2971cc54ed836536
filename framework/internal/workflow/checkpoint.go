package workflow

import (
	"context"
	"fmt"

	"github.com/qgen-go/qgen/framework/internal/statement"
)

// Checkpoint is the JSON that an earlier attempt stored, or empty.
func (r Run) Checkpoint() string { return r.message.Progress.Checkpoint }

// Set has a checkpoint travel with the next renewal or outcome.
func (r Run) Set(value string) error {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.set(value)
}

func (r Run) set(value string) error {
	if r.over {
		return errReturned
	}
	next := &statement.Checkpoint{Number: 1, Value: value}
	if last := r.message.Progress.Latest.Load(); last != nil {
		next.Number += last.Number
	}
	r.message.Progress.Latest.Store(next)
	return nil
}

// Save returns once a checkpoint, or a later one, is committed. It does so also if the context has ended, as at a shutdown.
func (r Run) Save(_ context.Context, value string) error {
	r.mu.Lock()
	if err := r.set(value); err != nil {
		r.mu.Unlock()
		return err
	}
	r.calls.Add(1)
	r.mu.Unlock()
	defer r.calls.Done()
	if err := r.flow.Store.Write(r.message, nil); err != nil {
		return fmt.Errorf("the checkpoint cannot be stored: %w", err)
	}
	return nil
}
