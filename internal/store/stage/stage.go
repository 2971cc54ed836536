// Package stage names the values of q_stage, which is a message's place in its
// key's line. They are SQL, and stored rows and indexes depend on them.
package stage

// Column holds the stage, in a queue that limits each key or is fair.
const Column = "q_stage"

// The stages, in the order that a message passes through them.
const (
	// New is that of a message that no lease has looked at.
	New = "0"
	// Parked is that of one that waits for room in its key, out of the due index.
	Parked = "1"
	// Admitted is that of one that takes up room in its key, between attempts too.
	Admitted = "2"
	// Left is that of one that has ended and made way.
	Left = "3"
)

// Promote is the assignments that admit a parked row, given the SQL for its due
// time and for the clock. It falls due no earlier than that, or it would lie behind workers' anchors.
func Promote(due, now string) string {
	return Column + " = " + Admitted + ", q_due_at = greatest(" + due + ", " + now + ")"
}
