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

	Delivery Delivery
	// CancelUnless is one line of SQL, or empty. It calls the message's row by
	// the queue's name, and qualifies every other table.
	CancelUnless      string
	Batch             int // zero: the handler takes one message, not a slice
	BatchWait         time.Duration
	Rate              Rate // zero: none
	GlobalConcurrency int  // zero: none
}

// Delivery is what a queue promises about running a message twice.
type Delivery string

// The delivery modes.
const (
	AtLeastOnce   Delivery = "at_least_once"
	AtMostOnce    Delivery = "at_most_once"
	Transactional Delivery = "transactional"
)

// Rate is Count starts in each Per.
type Rate struct {
	Count int
	Per   time.Duration
}

// Claims reports whether messages need a claim between their lease and their handler.
func (o Options) Claims() bool { return o.Delivery == AtMostOnce || o.CancelUnless != "" }

// DefaultOptions are those of a queue that declares none.
func DefaultOptions() Options {
	return Options{
		MaxAttempts: 25,
		BackoffMin:  time.Second,
		BackoffMax:  6 * time.Hour,
		Timeout:     5 * time.Minute,
		Lease:       30 * time.Second,
		Concurrency: 100,
		Delivery:    AtLeastOnce,
	}
}
