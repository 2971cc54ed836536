// Package row spells the conditions on a queue's row m that the generated
// statements share with those that are built at run time. Arguments are SQL.
package row

import "github.com/qgen-go/qgen/internal/store/stage"

const (
	// Waiting is true of a queued row, and lets the planner take the due index.
	// In a queue that parks messages, that takes [Unparked] as well.
	Waiting = "m.q_state = 'queued'"
	// Unparked is true of a row that does not wait for room in its key.
	Unparked = "m.q_stage <> " + stage.Parked
	// Drawn takes the place of [Unparked] in a fair queue.
	Drawn = "m.q_stage = " + stage.Admitted
	// Undrawn is for the other part of its due index.
	Undrawn = "m.q_stage = " + stage.New
	// InLine is true of a fair queue's row that waits for its key's turn. Only this spelling and the
	// next let the planner take the indexes by key. A worker from before the queue was fair can leave a row parked.
	InLine = "m.q_stage + 0 < " + stage.Admitted
	// Admitted is true of one that has had its turn.
	Admitted = "m.q_stage + 0 = " + stage.Admitted
	// Queued is [Waiting] for a look-up by id. The cast hides the due index's
	// predicate, or the planner could take that index for it.
	Queued = "m.q_state::text = 'queued'"
	// Fence is true of the row of q_input's id while it has q_input's token, so that a stale worker changes nothing.
	Fence = "m.q_id = q_input.q_id AND m.q_token = q_input.q_token"
)

// Due is true of a row that is due, from a place in the due index until a time.
// It reads the statement's time: clock_timestamp() is volatile, and so could not bound the scan.
func Due(fromTime, fromID, until string) string {
	return "(m.q_due_at, m.q_id) >= (" + fromTime + ", " + fromID + ") AND m.q_due_at <= least(statement_timestamp(), " + until + ")"
}

// Suspect is true of a message that may be what kills its workers, and so has to run alone.
func Suspect(maxAttempts string) string {
	return "(m.q_lapses > 1 OR m.q_lapses = 1 AND m.q_attempt + 1 >= " + maxAttempts + ")"
}

// LeaseLost is in the error with which a transactional queue's Complete fails for a row that lacks its token.
const LeaseLost = "qgen: the lease is lost of message "

// MetadataColumn holds the metadata of a message, in a queue that declares it.
const MetadataColumn = "q_metadata"

// MetadataBytes bounds the keys and values of a message's metadata together.
const MetadataBytes = 2000
