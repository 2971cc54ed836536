// Package notice spells the notifications that workers listen for. All are
// hints: a worker that misses one finds out by polling.
package notice

import "strings"

// Channel is the channel of a namespace.
func Channel(namespace string) string { return "qgen_" + namespace }

// Kind is what a notification says about its subject.
type Kind string

// The kinds.
const (
	// Work says that a queue, or with no name any queue, has messages.
	Work Kind = ""
	// Shard is like Work for one shard. The subject is the queue, a space and the shard's value.
	Shard Kind = "shard"
	// Control says that a queue was paused or resumed, or that some of its leased messages were cancelled.
	Control Kind = "steer"
	// Keys says that the settings of one of a queue's keys have changed.
	Keys Kind = "keys"
	// Room says that a limit has room for a worker that waits. The subject is the id under which that waits.
	Room Kind = "room"
	// Echo is a worker's test of its own hearing. The subject is its id.
	Echo Kind = "echo"
)

// Payload spells a notification. No name has a line break.
func Payload(kind Kind, subject string) string {
	if kind == Work {
		return subject
	}
	return subject + "\n" + string(kind)
}

// Parse reads a payload.
func Parse(payload string) (kind Kind, subject string) {
	subject, rest, _ := strings.Cut(payload, "\n")
	return Kind(rest), subject
}
