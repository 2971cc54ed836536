// Package history is what producers and handlers record outside the database.
// Each event is one write to a file, so it outlasts a process that is killed.
package history

import (
	"encoding/binary"
	"os"
	"time"
)

// Queue is one of the project's queues.
type Queue uint8

// The queues.
const (
	Plain Queue = iota
	Bulk
	Mail
	Ledger
	Serial
	Shared
	Quota
	Single
	Member
	Fired
	Tenant
	Turn
	Wire
	Account
	Queues // how many there are
)

func (q Queue) String() string {
	return [Queues]string{"plain", "bulk", "mail", "ledger", "serial", "shared", "quota", "single", "member", "fired", "tenant", "turn", "wire", "account"}[q]
}

// AtMostOnce reports whether that is its delivery.
func (q Queue) AtMostOnce() bool { return q == Mail || q == Wire }

// Saga is the workflow. It is not among the Queues, as its events are those of steps: the Key of each is one of the following.
const Saga = Queues + 1

// A step is Started when its function is called, and Acknowledged each time that it returns a result. The signal is Acknowledged to its sender.
const (
	Work int32 = iota
	Book
	Pay
	Signal
)

// The errands are not among the Queues either. Each has a promise of its own, and its events hold what that needs.
const (
	Brief  = Saga + 1 + iota // its messages can time out, expire and be cancelled
	Tally                    // the Key of a start is the checkpoint that it found, and that of Saved the one that it stored
	Latest                   // the Key is the version of a message that replaces its twin
	Digest                   // N is the millisecond in which it was enqueued, or its call began; Key is its unique key
	Beat                     // N is the second that it was scheduled for
)

// Kind is what happened.
type Kind uint8

// A producer records Tried before it enqueues, and nothing more if it does not
// learn the result. A handler records Started before its work, and one of the rest after.
const (
	Tried Kind = iota + 1
	Acknowledged
	RolledBack
	Started
	Succeeded
	Declined // it asked for a retry
	GaveUp   // it asked for none
	Interrupted

	// The rest are an errand's.
	Saved // a checkpoint
	Done  // from here on its follow-up was handled; the ID is that of the follow-up
	Dead
	Cancelled
	Alarmed // the follow-up of a failure
	Garbled // the follow-up had the wrong result or metadata
)

// Event is one thing that happened to the message N of a queue.
type Event struct {
	At      int64 // nanoseconds since 1970
	N       int64
	ID      int64
	Key     int32
	Process int32 // a worker's, numbered from 1 as they start
	Run     int32 // pairs a start with its end, within a process
	Queue   Queue
	Kind    Kind
}

// Time is when it happened.
func (e Event) Time() time.Time { return time.Unix(0, e.At) }

// size is that of an event in the file. A kill can cut a write short between two pages, so no event lies across them.
const size = 64

// stored is an event with its padding.
type stored struct {
	Event
	_ [size - 38]byte
}

// Writer appends to the history. It is safe for concurrent use, also by several processes.
type Writer struct{ file *os.File }

// Append opens a history for writing.
func Append(path string) (Writer, error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	return Writer{file}, err
}

// Record writes events as being of a kind, now. It panics if it cannot, as the run would prove nothing.
func (w Writer) Record(kind Kind, events ...Event) {
	now, data := time.Now().UnixNano(), make([]byte, 0, size*len(events))
	for _, e := range events {
		e.Kind, e.At = kind, now
		data, _ = binary.Append(data, binary.LittleEndian, stored{Event: e}) // it has a fixed size
	}
	if _, err := w.file.Write(data); err != nil {
		panic(err)
	}
}

// Close closes the file.
func (w Writer) Close() error { return w.file.Close() }

// Reader follows a history as it grows.
type Reader struct {
	file *os.File
	read int64 // bytes
}

// Follow opens a history for reading.
func Follow(path string) (*Reader, error) {
	file, err := os.Open(path)
	return &Reader{file: file}, err
}

// CatchUp returns what has been written since the last call.
func (r *Reader) CatchUp() ([]Event, error) {
	info, err := r.file.Stat()
	if err != nil {
		return nil, err
	}
	events := make([]Event, 0, (info.Size()-r.read)/size)
	for len(events) < cap(events) {
		page := make([]stored, min(1024, cap(events)-len(events)))
		if err := binary.Read(r.file, binary.LittleEndian, page); err != nil {
			return nil, err
		}
		for _, e := range page {
			events = append(events, e.Event)
		}
	}
	r.read += int64(len(events)) * size
	return events, nil
}

// All reads a whole history.
func All(path string) ([]Event, error) {
	r, err := Follow(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return r.CatchUp()
}

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }
