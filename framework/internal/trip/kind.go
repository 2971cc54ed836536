package trip

import (
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/framework/internal/statement"
)

// A statement gets timeout on the server, and its reply grace more to arrive.
// The server's error shows a database that is slow, and earns the next trips of
// the kind more time; silence shows a dead connection, and does not.
const (
	timeout      = 2 * time.Second
	grace        = time.Second
	maxDoublings = 7
)

// Kind is the trips that do one thing for one queue, and so take about as long as each other.
type Kind struct {
	Lane      Lane
	Open      statement.Open // set if they are for a shard
	Route     *int           // the number of their route, if they touch nothing but its rows
	Patient   bool           // they have the longest time from the start
	doublings atomic.Int32   // of timeout
}

// Double gives the next trips twice the time.
func (k *Kind) Double() { k.double(k.doublings.Load()) }

func (k *Kind) double(from int32) { k.doublings.CompareAndSwap(from, min(from+1, maxDoublings)) }

// Lane is how a trip competes for connections.
type Lane int

// The lanes.
const (
	// Ordinary looks for work.
	Ordinary Lane = iota
	// Urgent keeps leases and records outcomes. It never waits for the others.
	Urgent
	// Slow may have to read a whole index. One such trip runs at a time.
	Slow
	// Prompt has start times to meet, or goes on with work that has had its turn.
	// It shares the ordinary trips' connections, but waits in a line of its own.
	Prompt
	lanes
)
