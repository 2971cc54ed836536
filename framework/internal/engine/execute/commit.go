package execute

import (
	"context"
	"fmt"
	"strings"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/sieve"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
	"github.com/qgen-go/qgen/internal/store/row"
)

var commit = trip.SQL("COMMIT")

// Commit sends the completion, the COMMIT and the BEGIN of a call that waits in one round trip.
func (t *transaction) Commit() error {
	t.call.Locking.Store(true)
	args := statement.Complete{Fence: t.fence}
	for _, m := range t.call.Messages() {
		args.Results = append(args.Results, m.Result)
	}
	var missed []statement.Miss
	steps := []trip.Step{planByIndex}
	if !t.CompleteWaits {
		steps = append(steps, trip.Call(t.Lock, t.fence, new(int64)))
	}
	steps = append(steps, trip.Call(t.Complete, args, &missed))
	if t.States != nil {
		var states []statement.Standing
		steps = append(steps, trip.Call(t.States, t.fence.IDs, &states))
		defer func() { ledger.NoteRows(t.call.Messages(), states) }()
	}
	if t.CompleteFails {
		return t.commitAfter(steps)
	}
	// Code from the first release's generator only reports a lost lease, so the COMMIT has to wait for its answer.
	limitIdle := trip.With((*gen.Queries).LimitIdle, gen.LimitIdleParams{Ms: milliseconds(t.Lease)})
	switch err := t.own(stepTimeout, append(steps, limitIdle)...); {
	case err != nil:
		return uncompleted(err)
	case len(missed) > 0:
		return ErrStale
	}
	return t.commitAfter(nil)
}

func (t *transaction) commitAfter(steps []trip.Step) error {
	completed, committed := true, false
	if last := len(steps) - 1; last >= 0 {
		completed, steps[last] = false, noting(steps[last], &completed)
	}
	steps = append(steps, noting(commit, &committed))
	next := t.Relay.take(t.baton)
	if next != nil {
		defer close(next.got)
		steps = append(steps, next.begin...)
	}
	switch err := t.own(max(stepTimeout, t.Lease), steps...); { // the COMMIT can run the handler's deferred triggers
	case err == nil && next != nil:
		next.got <- t.baton
		t.baton = baton{}
	case !completed:
		return uncompleted(err)
	case !committed:
		return err
	}
	return nil
}

// noting is a step that says whether it has succeeded.
func noting(step trip.Step, succeeded *bool) trip.Step {
	return func(ctx context.Context, db statement.DB) error {
		err := step(ctx, db)
		*succeeded = err == nil
		return err
	}
}

// uncompleted names the cause of a completion's failure.
func uncompleted(err error) error {
	switch {
	case sqlstate.Code(err) == sqlstate.InvalidTextRepresentation && strings.Contains(err.Error(), row.LeaseLost):
		return ErrStale
	case sieve.Refusal(err):
		return fmt.Errorf("%w: %w", ErrUnstorable, err)
	}
	return err
}
