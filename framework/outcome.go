package framework

import (
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/outcome"
)

// Fail returns an error that makes the message dead now, whatever attempts are
// left. Like the others here, it keeps its meaning when it is wrapped.
func Fail(err error) error { return &outcome.Request{Kind: outcome.Fail, Err: err} }

// Cancel returns an error that leaves the message cancelled: it is no longer
// wanted, and unlike a dead one needs nobody's attention. The reason is kept.
func Cancel(reason error) error { return &outcome.Request{Kind: outcome.Cancel, Err: reason} }

// RetryAfter returns an error that has the message tried again after d, and
// after 50 ms at least, in place of the queue's backoff. The attempt counts, so
// the message is dead if it was the last.
func RetryAfter(d time.Duration, err error) error {
	return &outcome.Request{Kind: outcome.RetryAfter, Delay: d, Err: err}
}

// Snooze returns an error that puts the message off for d, and for 50 ms at
// least. It costs no attempt and is not kept among the message's errors.
func Snooze(d time.Duration) error { return &outcome.Request{Kind: outcome.Snooze, Delay: d} }

// Throttled returns an error that says that the other side asked for less
// traffic. It puts the message off for d at no cost of an attempt. On a queue
// with a rate it also pauses every worker for d and halves the rate, which then
// recovers by a tenth of the full rate each second.
func Throttled(d time.Duration, err error) error {
	return &outcome.Request{Kind: outcome.Throttled, Delay: d, Err: err}
}

// [errors.Is] finds these in what [Snooze], [Throttled] and [Cancel] return, so that middleware
// can tell those from failures. They only serve to ask: a handler that returns one has failed.
var (
	ErrSnoozed   = outcome.ErrSnoozed
	ErrThrottled = outcome.ErrThrottled
	ErrCancelled = outcome.ErrCancelled
)

// BatchErrors gives each job of a batch its own outcome. It has an element for
// each job, in their order, and nil stands for success:
//
//	errs := make(framework.BatchErrors, len(jobs))
//	for i, job := range jobs {
//		errs[i] = send(ctx, job.Message)
//	}
//	return errs.Err()
//
// Any other error is the outcome of every job. So is one of these that has the
// wrong length, is joined to another error, or follows a reordering of the jobs.
// In a transactional queue one failure rolls the whole transaction back, and the
// other jobs run again at no cost of an attempt.
type BatchErrors []error

// Err returns b, or nil if no job failed. To a worker the two are the same.
func (b BatchErrors) Err() error {
	if len(b.Unwrap()) == 0 {
		return nil
	}
	return b
}

// Error counts the failures, and gives the first.
func (b BatchErrors) Error() string {
	failed := b.Unwrap()
	if len(failed) == 0 {
		return "no job of the batch failed"
	}
	return fmt.Sprintf("%d of %d jobs failed, the first with: %v", len(failed), len(b), failed[0])
}

// Unwrap returns the elements that are not nil.
func (b BatchErrors) Unwrap() []error {
	return slices.DeleteFunc(slices.Clone(b), func(err error) bool { return err == nil })
}
