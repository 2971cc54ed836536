package model

import "time"

// Options are a queue's WITH (...) options, with defaults filled in.
type Options struct {
	MaxAttempts int
	BackoffMin  time.Duration
	BackoffMax  time.Duration
	ExpireAfter time.Duration // zero: never
	Timeout     time.Duration // zero: none
	Lease       time.Duration
	Concurrency int
	Retain      time.Duration // zero: finished messages are deleted
}

// DefaultOptions are those of a queue that declares none.
func DefaultOptions() Options {
	return Options{
		MaxAttempts: 25,
		BackoffMin:  time.Second,
		BackoffMax:  6 * time.Hour,
		Timeout:     5 * time.Minute,
		Lease:       30 * time.Second,
		Concurrency: 100,
	}
}
