package framework

import (
	"context"
	"time"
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

// JobInfo is a [Job] without its message.
type JobInfo struct {
	ID         int64
	Attempt    int
	EnqueuedAt time.Time
	// Trace is what the producer's [EnqueueHook] gave, if the queue declares trace.
	Trace string
	// Message has the queue's generated type, such as gen.SendEmail.
	Message any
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
// and what it returns decides the outcome.
type Middleware func(ctx context.Context, call Call, next func(context.Context) error) error
