package framework

import "github.com/qgen-go/qgen/framework/internal/outcome"

// ErrLeaseLost is in the [Outcome] of an attempt whose worker did not keep its lease.
// The worker that takes the message back reports it, with the state that it stored. The
// worker that lost it, if it lives, reports it with no state, as it stored nothing.
var ErrLeaseLost = outcome.ErrLeaseLost

// Outcome is how one attempt at a message ended. [Config.OnOutcome] gets it.
type Outcome struct {
	Queue string
	ID    int64
	// Message has the queue's generated type, such as gen.SendEmail. It is nil if the
	// worker has not read the message: it took it back from another, or could not read it.
	Message any
	Attempt int
	// Err is what the handler returned for this job, or else why the attempt failed
	// or the message never ran. It is nil for a success, and for a message that was
	// cancelled before it started.
	Err error
	// Stack is that of a handler that panicked, and otherwise empty.
	Stack string
	// State is what was stored: Done, Dead, Unknown or Cancelled, or Delayed or Ready
	// if the message is to run again. It is empty if this worker had lost the lease.
	State State
}
