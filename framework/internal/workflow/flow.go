// Package workflow is a run as its handler sees it. It gives back what earlier attempts
// stored, runs the steps that are new, and decides how the attempt ends.
package workflow

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/engine/execute"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
)

// newerWait is how long a run that needs newer code is left for a worker that has it.
const newerWait = 5 * time.Second

// Store is how the runs of a queue reach the database. Each call is from a handler's goroutine, and waits.
type Store interface {
	// Write stores a step or, given none, the run's latest checkpoint.
	Write(run *ledger.Message, s *statement.Step) error
	// Transact calls do in a transaction that also stores the step that it returns.
	Transact(run *ledger.Message, do func(pgx.Tx) (*statement.Step, error)) error
	// Spawn enqueues children in such a transaction.
	Spawn(ctx context.Context, tx pgx.Tx, brood statement.Brood, add Enqueue) error
	// Ends gives the ends of some children, or none unless all have ended.
	Ends(ctx context.Context, brood statement.Brood) ([]statement.ChildEnd, error)
}

// Enqueue adds messages to a queue, and gives their ids. It wakes their workers if notify is set.
type Enqueue func(ctx context.Context, tx pgx.Tx, notify bool) ([]int64, error)

// Flow is a queue with steps or a checkpoint.
type Flow struct {
	Store Store
	Names []string // of its steps, signals and children
	// Crashes is for tests: an attempt ends at no cost as soon as a step has finished.
	Crashes bool
}

type key struct{}

// Around gives each call of a handler, with its middleware, a run.
func (f *Flow) Around(handle execute.Handler) execute.Handler {
	settling := Settling(handle)
	return func(ctx context.Context, tx pgx.Tx, messages []*ledger.Message) error {
		a, err := f.begin(messages[0])
		if err != nil {
			return err
		}
		return settling(context.WithValue(ctx, key{}, a), tx, messages)
	}
}

// Settling has a handler return what its run has come to, whatever it made of that. Middleware then sees the truth.
func Settling(handle execute.Handler) execute.Handler {
	return func(ctx context.Context, tx pgx.Tx, messages []*ledger.Message) error {
		a := Of(ctx).attempt
		if a == nil {
			return errors.New("a middleware gave the handler a context that does not derive from its own, so the run is out of reach")
		}
		defer a.end() // also after a panic
		err := handle(ctx, tx, messages)
		a.end()
		return a.verdict(err)
	}
}

// Of returns the run of a handler's context.
func Of(ctx context.Context) Run {
	a, _ := ctx.Value(key{}).(*attempt)
	return Run{attempt: a}
}

// Observer is called around the function of each step that runs.
type Observer func(ctx context.Context, name, key string, next func(context.Context) error) error

// Observe sets the observer of a context's run, if it has one. It is for middleware, before the handler.
func Observe(ctx context.Context, o Observer) {
	if a := Of(ctx).attempt; a != nil {
		a.observer = o
	}
}

// ErrWaitOver is the result of a wait for a signal that did not come in time.
var ErrWaitOver = errors.New("no signal came in time")

// StepError is the result of a step that has failed for good.
type StepError struct {
	Step    string
	Message string
}

func (e *StepError) Error() string { return "step " + e.Step + ": " + e.Message }

// FinalError marks the error of a step's function as its result.
type FinalError struct{ Err error }

func (e *FinalError) Error() string {
	if e.Err == nil {
		return "failed for good"
	}
	return e.Err.Error()
}

func (e *FinalError) Unwrap() error { return e.Err }

// UnstorableError is for a step's function that succeeded with a value that cannot be stored.
type UnstorableError struct{ Err error }

func (e *UnstorableError) Error() string { return "its result cannot be stored: " + e.Err.Error() }

func fail(format string, args ...any) error {
	return &outcome.Request{Kind: outcome.Fail, Err: fmt.Errorf(format, args...)}
}

func leaveForNewer(why error) error {
	return &outcome.Request{Kind: outcome.Snooze, Delay: newerWait, Err: fmt.Errorf("waiting for a newer worker: %w", why)}
}
