package framework

import (
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/workflow"
)

// ErrWaitOver is wrapped in the result of a wait for a signal that did not come in time.
// A handler that returns it leaves its run dead, as another attempt would get the same.
var ErrWaitOver = workflow.ErrWaitOver

// ErrSuspended is what [errors.Is] finds in the error with which a timer, a signal or a join suspends
// a run. It finds [ErrSnoozed] there too, so middleware that knows of snoozes takes neither for a failure.
var ErrSuspended = outcome.ErrSuspended

// Final returns an error for a step's function that is stored as the step's result. The step is not tried
// again. It returns a [*StepError], now and in every later attempt, and the run can go on to undo earlier steps.
func Final(err error) error { return &workflow.FinalError{Err: err} }

// StepError is the result of a step whose function returned [Final]. It has the name of the
// Step, and only the text of the error as its Message. A handler that returns it leaves its run dead.
type StepError = workflow.StepError

// Child is how one of a run's children ended. It stays so, even if an operator retries the child afterwards.
type Child[R any] struct {
	ID int64
	// State is [Done], [Dead], [Unknown] or [Cancelled]. One that was purged counts as cancelled.
	State     State
	Result    R // the zero value unless it is done
	LastError string
}
