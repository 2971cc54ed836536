package framework

import (
	"context"
	"time"

	"github.com/qgen-go/qgen/framework/internal/handling"
)

// Job is one attempt at a message.
type Job[M any] struct {
	Message M
	// ID is unique within the queue, and the same in every attempt.
	ID int64
	// Attempt counts from 1. One that ended in a snooze or a shutdown is not counted.
	Attempt int
	// MaxAttempts is the queue's. A failure in that attempt, or a later one, makes the message dead.
	MaxAttempts int
	// Priority is its level, from 1.
	Priority   int
	EnqueuedAt time.Time
	// DueAt is when it became free to run, after any delay or backoff.
	DueAt time.Time
	// ScheduledAt is the instant for which a schedule enqueued the message, and otherwise zero.
	ScheduledAt time.Time
}

// Errors reads why the earlier attempts failed, oldest first: the first and the last 29.
// It takes the handler's context, and one query on the worker's pool. Outside a worker there are none.
func (j *Job[M]) Errors(ctx context.Context) ([]Failure, error) { return errorsOf(ctx, j.ID) }

func errorsOf(ctx context.Context, id int64) (failures []Failure, err error) {
	stored, err := handling.Errors(ctx, id)
	for _, failure := range stored {
		failures = append(failures, Failure(failure))
	}
	return failures, err
}

// Metadata returns the message's own, given the handler's context. Only a batch's handler needs it: others have [MetadataFrom].
func (j *Job[M]) Metadata(ctx context.Context) Metadata { return handling.Metadata(ctx, j.ID) }

// JobInfo is a [Job] of any queue.
type JobInfo struct {
	ID         int64
	Attempt    int
	EnqueuedAt time.Time
	// Trace is what the producer's [EnqueueHook] gave, if the queue declares trace.
	Trace string
	// Message has the queue's generated type, such as gen.SendEmail.
	Message     any
	MaxAttempts int
}

// Call describes one call of a handler.
type Call struct {
	Queue string
	// Jobs has an element for each message that the handler is given.
	Jobs []JobInfo
	// Namespace is the schema that holds the queue.
	Namespace string
}

// Middleware runs around the handlers of every queue. It calls next to go on,
// and what it returns decides the outcome. Not every error of next is a failure: see [ErrSnoozed].
type Middleware func(ctx context.Context, call Call, next func(context.Context) error) error
