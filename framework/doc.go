// Package framework is the runtime of the queues that qgen generates.
//
// A program mostly calls its generated package: NewClient to enqueue, and
// NewWorker to handle. This package has the types that they share: the [Job]
// that a handler gets, the errors that it can return ([Fail], [Cancel],
// [RetryAfter], [Snooze], [Throttled] and [BatchErrors]), the options for
// enqueueing, and a worker's [Config].
package framework
