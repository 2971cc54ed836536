package framework

import (
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// State is where a message stands. The first four are stored as q_state = 'queued'.
type State string

// The states.
const (
	Ready     State = "ready"     // due, and waiting for a worker
	Running   State = "running"   // leased by a worker
	Delayed   State = "delayed"   // not yet due: enqueued for later, or between attempts
	Blocked   State = "blocked"   // waiting for room in its key
	Done      State = "done"      // kept only if the queue declares retain
	Dead      State = "dead"      // failed for good
	Unknown   State = "unknown"   // at most once, and may or may not have had its effect
	Cancelled State = "cancelled" // by an operator, its handler or the queue's cancel_unless
)

// ErrNoMessage is wrapped in the error for an id that is not in the queue: its
// transaction has not committed, or it is done and no longer retained.
var ErrNoMessage = admin.ErrNoMessage

// ErrRefused is wrapped in the error for a request that is wrong in itself, or that
// its message does not allow now: it is in another state, is kept locked, or has a row
// that the database will not change.
var ErrRefused = admin.ErrRefused

// ErrStarted is wrapped in the error of Reschedule, Update and CancelByKey for a
// message that a worker has leased. It wraps [ErrRefused].
var ErrStarted = admin.ErrStarted

// ErrEnded is wrapped in the error of Reschedule, Update and CancelByKey for a message that is
// done, dead, unknown or cancelled. It wraps [ErrRefused]. As a message that is done is usually
// deleted, it also stands for one that is not there, and the error then wraps [ErrNoMessage] too.
var ErrEnded = admin.ErrEnded

// Entry is a message as its queue holds it.
type Entry[M any] struct {
	Message M
	// Unfit is why Message is incomplete: the row has a value that M cannot hold. It is usually nil.
	Unfit      error
	ID         int64
	State      State
	Attempt    int // how many have been made or begun
	EnqueuedAt time.Time
	DueAt      time.Time
	FinishedAt time.Time // zero until then
	Errors     []Failure // the first and the last 29, oldest first
}

// Failure is why one attempt failed.
type Failure struct {
	Attempt int
	At      time.Time
	Error   string
}

// Filter chooses the messages that meet every part that is set. W is the
// generated type that has an optional field for each column of the queue.
type Filter[W any] struct {
	States         []State
	Where          W      // each field that is not nil equals its column
	Error          string // is in the last error, in any case
	EnqueuedBefore time.Time
	EnqueuedAfter  time.Time
}

// Page asks for a part of a list. Its zero value is the first 100 messages.
type Page struct {
	Cursor string // Next of the page before
	Limit  int
}

// Listing is a page of a list.
type Listing[M any] struct {
	Entries []Entry[M]
	Next    string // the cursor of the next page; empty after the last
}

// Changes counts what an action by filter did. With an error, it counts what stays done.
type Changes struct {
	Changed int64
	// Stopping counts those of Changed that were running, and whose handlers are asked to stop.
	Stopping int64
	// Duplicates counts the messages that were not retried, as another holds their unique key.
	Duplicates int64
	// Left counts the messages that still match a purge whose filter names Running, or
	// every other state: those that are running, or that changed while it worked.
	Left int64
}

// Stats is what a queue holds.
type Stats struct {
	Counts map[State]int64
	// Estimated marks the counts that come from a sample, as the queue is too large to count.
	Estimated map[State]bool
	Wait      time.Duration // how long the oldest ready message has been due
	Paused    bool
}
