package framework

import "github.com/qgen-go/qgen/internal/ops/admin"

// GroupProgress is how far a group has come, as of one instant. The three counts
// add up to the members that have joined; a duplicate never joins.
type GroupProgress struct {
	// Left counts the members that are waiting or running.
	Left int64
	// Done counts those that succeeded, and any that were purged, erased or deleted by hand.
	Done int64
	// Failed counts those that are dead, unknown or cancelled, also once
	// retain_dead or retain_cancelled has pruned them. A retry makes one left again.
	Failed int64
	// Sealed is set once no more members can join.
	Sealed bool
	// Completed is set once the group's completion message has been enqueued.
	Completed bool
}

// ErrNoGroup is wrapped in the error for a group that a queue does not know: it is another
// queue's, its transaction has not committed, or it completed over seven days ago.
var ErrNoGroup = admin.ErrNoGroup
