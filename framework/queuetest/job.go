package queuetest

import (
	"time"

	"github.com/qgen-go/qgen/framework"
)

// Job returns the first attempt at a message that has just been enqueued with
// the id 1. Set its fields for any other.
func Job[M any](message M) *framework.Job[M] { return Jobs(message)[0] }

// Jobs is like [Job] for a batch. The ids count from 1.
func Jobs[M any](messages ...M) []*framework.Job[M] {
	now := time.Now()
	jobs := make([]*framework.Job[M], len(messages))
	for i, message := range messages {
		jobs[i] = &framework.Job[M]{Message: message, ID: int64(i + 1), Attempt: 1, MaxAttempts: 25, Priority: 1, EnqueuedAt: now, DueAt: now}
	}
	return jobs
}
