// Package outcome decides what becomes of a message after an attempt. It does no I/O and reads no clock.
package outcome

import (
	"errors"
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

const (
	// maxErrorBytes bounds the text kept for one attempt.
	maxErrorBytes = 2000
	// minDelay makes a message that is put off really wait, so that a batch
	// which comes straight back cannot keep a worker spinning.
	minDelay = 50 * time.Millisecond
)

// State is a message's q_state.
type State string

// The states that an outcome can leave.
const (
	Queued    State = "queued"
	Done      State = "done"
	Dead      State = "dead"
	Unknown   State = "unknown"
	Cancelled State = "cancelled"
)

// Outcome is what is written when a worker lets go of a message.
type Outcome struct {
	State    State
	Delay    time.Duration // until it is due again; zero keeps its place in the queue
	Refund   bool          // the attempt does not count
	Error    string        // added to the message's errors, unless empty
	Brake    bool          // the queue is to pause for Delay
	Deferral bool          // the delay only spreads a key's backlog out at its rate
	Awaits   string        // what a suspended run waits for
	Returned bool          // its handler has returned, and so did not kill the worker
	// Unfollowed is set if it is to be stored with no on_finish message, and Unreported if with no on_failure message.
	Unfollowed, Unreported bool
}

// Fails reports whether it leaves the message dead or unknown.
func (o Outcome) Fails() bool { return o.State == Dead || o.State == Unknown }

// Release is the outcome of a message that was not given a fair attempt.
var Release = Outcome{State: Queued, Refund: true}

// Retire is the outcome of a message that must not be run.
func Retire(reason string) Outcome { return Outcome{State: Dead, Refund: true, Error: reason} }

// Kind is what a handler asks for.
type Kind int

// The requests that a handler can make by the error that it returns.
const (
	Fail Kind = iota + 1
	RetryAfter
	Snooze
	Throttled
	Cancel
	// Wait is a plain error but for its delay. Unlike RetryAfter, it does not say that nothing was sent.
	Wait
	// Suspend is for a run that waits, and Doubt for one whose at-most-once step has no result.
	Suspend
	Doubt
)

// Request is an error that tells the worker what to do with the message.
type Request struct {
	Kind   Kind
	Delay  time.Duration
	Err    error
	Awaits string // for Suspend
}

// The errors that [errors.Is] finds in a request of each kind.
var (
	ErrSnoozed   = errors.New("the handler snoozed the message")
	ErrThrottled = errors.New("the handler was throttled")
	ErrSuspended = errors.New("the run is suspended")
	ErrCancelled = errors.New("the handler cancelled the message")
)

// Is reports whether target is the error of the request's kind.
func (r *Request) Is(target error) bool {
	if r.Kind == Suspend {
		return target == ErrSuspended || target == ErrSnoozed
	}
	return r.Kind == Snooze && target == ErrSnoozed || r.Kind == Throttled && target == ErrThrottled || r.Kind == Cancel && target == ErrCancelled
}

func (r *Request) Unwrap() error { return r.Err }

func (r *Request) Error() string {
	switch {
	case r.Err != nil:
		return r.Err.Error()
	case r.Kind == Suspend:
		return "the run waits for " + r.Awaits
	case r.Kind == Fail:
		return "failed by its handler"
	case r.Kind == Cancel:
		return "cancelled by its handler"
	case r.Kind == RetryAfter:
		return "retry after " + r.Delay.String()
	case r.Kind == Throttled:
		return "throttled for " + r.Delay.String()
	}
	return "snoozed for " + r.Delay.String()
}

// Policy is a queue's rules for retries.
type Policy struct {
	MaxAttempts int
	Backoff     backoff.Range
	AtMostOnce  bool   // a plain error leaves it open whether the effect happened
	FollowUp    string // the queue that gets the on_finish message, or empty
	OnFailure   string // likewise
}

// Unstarted is the policy for a failure from before the handler, when it is certain that nothing was sent.
func (p Policy) Unstarted() Policy {
	p.AtMostOnce = false
	return p
}

// Attempt is one run of a handler.
type Attempt struct {
	Number int
	// Interrupted is set if the worker cancelled its context. A plain error is then not the message's fault.
	Interrupted bool
	Luck        uint64 // random, for the backoff
}

// Judge turns what a handler returned into an outcome.
func (p Policy) Judge(err error, a Attempt) Outcome {
	if err == nil {
		return Outcome{State: Done}
	}
	outcome := Outcome{State: Queued, Error: Text(err)}
	request, asked := errors.AsType[*Request](err)
	if p.AtMostOnce {
		// Joined to another error, a request is not the handler's word for the whole attempt.
		request, asked = Find[*Request](err)
	}
	switch plain := !asked || request.Kind == Wait; {
	case asked && request.Kind == Suspend:
		return Outcome{State: Queued, Delay: request.Delay, Refund: true, Awaits: request.Awaits}
	case plain && p.AtMostOnce, asked && request.Kind == Doubt:
		outcome.State = Unknown
	case plain && a.Interrupted:
		return Release
	case asked && request.Kind == Cancel:
		outcome.State = Cancelled
	case asked && (request.Kind == Snooze || request.Kind == Throttled):
		outcome.Delay, outcome.Refund, outcome.Brake = max(minDelay, request.Delay), true, request.Kind == Throttled
		if request.Kind == Snooze && request.Err == nil {
			outcome.Error = ""
		}
	case asked && request.Kind == Fail, a.Number >= p.MaxAttempts:
		outcome.State = Dead
	case asked:
		outcome.Delay = max(minDelay, request.Delay)
	default:
		outcome.Delay = max(minDelay, p.Backoff.With(a.Number, a.Luck))
	}
	return outcome
}

// Text is an error as PostgreSQL can store it: valid, bounded and not empty.
func Text(err error) string {
	text := plaintext.Cut(plaintext.Lines(plaintext.Cut(err.Error(), maxErrorBytes)), maxErrorBytes)
	if text == "" {
		return "an error with no text"
	}
	return text
}

// Find is like [errors.AsType], but does not look into errors that join several.
func Find[E error](err error) (found E, ok bool) {
	for ; err != nil && !ok; err = errors.Unwrap(err) {
		found, ok = err.(E) //nolint:errorlint // this is the unwrapping
	}
	return found, ok
}

// Each holds what a handler says of each message of a batch.
type Each []error

func (Each) Error() string { return "some messages of the batch failed" }
