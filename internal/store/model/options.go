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
	// RetainDead and RetainCancelled are zero if those messages stay for good.
	RetainDead, RetainCancelled time.Duration

	Delivery Delivery
	// CancelUnless is one line of SQL, or empty. It calls the message's row by
	// the queue's name, and qualifies every other table.
	CancelUnless      string
	Batch             int // zero: the handler takes one message, not a slice
	BatchWait         time.Duration
	Rate              Rate // zero: none
	GlobalConcurrency int  // zero: none

	KeyConcurrency int  // zero: none
	KeyRate        Rate // zero: none
	Ordered        bool
	Fair           bool
	ContinueOnDead bool
	Priorities     int
	Replace        bool          // on_duplicate = 'replace'
	UniqueRetained bool          // unique_while = 'retained'
	UniquePer      time.Duration // zero: uniqueness has no period
	// Cron is a schedule, NamedSchedules, or empty if the queue has no schedules.
	Cron     string
	TimeZone string // empty: UTC
	Missed   int    // how many missed firings are made up for: zero is one for all, and a negative number none
	Groups   bool
	Metadata bool
	Trace    bool
	Shards   int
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
		Priorities:  1,
		Shards:      1,
		Delivery:    AtLeastOnce,
	}
}

// NamedSchedules is the Cron of a queue whose only schedules are those added at run time.
const NamedSchedules = "named"

// PerKey is how many messages of a key can be admitted at once, or zero if there is no such limit.
func (o Options) PerKey() int {
	if o.Ordered {
		return 1
	}
	return o.KeyConcurrency
}

// Draws reports whether the queue's keys take turns. Parking admits a key's messages by age, so priorities with a limit for each key need that too.
func (o Options) Draws() bool { return o.Fair || o.Priorities > 1 && o.KeyConcurrency > 0 }

// Parks reports whether the messages of a key that has no room are parked.
func (o Options) Parks() bool { return o.PerKey() > 0 && !o.Draws() }
