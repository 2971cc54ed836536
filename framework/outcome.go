package framework

import (
	"time"

	"github.com/qgen-go/qgen/framework/internal/record"
)

// Fail returns an error that makes the message dead now, whatever attempts are
// left. Like the others here, it keeps its meaning when it is wrapped.
func Fail(err error) error { return &record.Request{Kind: record.Fail, Err: err} }

// RetryAfter returns an error that has the message tried again after d, and
// after 50 ms at least, in place of the queue's backoff. The attempt counts, so
// the message is dead if it was the last.
func RetryAfter(d time.Duration, err error) error {
	return &record.Request{Kind: record.RetryAfter, Delay: d, Err: err}
}

// Snooze returns an error that puts the message off for d, and for 50 ms at
// least. It costs no attempt and is not kept among the message's errors.
func Snooze(d time.Duration) error { return &record.Request{Kind: record.Snooze, Delay: d} }
