// Package history is what producers and handlers record outside the database.
// Each event is one write to a file, so it outlasts a process that is killed.
package history

import (
	"encoding/binary"
	"errors"
	"io"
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
	Events []Event
	file   *os.File
}

// Follow opens a history for reading.
func Follow(path string) (*Reader, error) {
	file, err := os.Open(path)
	return &Reader{file: file}, err
}

// CatchUp adds to Events what has been written since, and returns that.
func (r *Reader) CatchUp() ([]Event, error) {
	had := len(r.Events)
	for buffer := make([]byte, 1024*size); ; {
		n, err := r.file.ReadAt(buffer, int64(len(r.Events)*size))
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, err
		}
		events := make([]stored, n/size)
		if _, err := binary.Decode(buffer[:n], binary.LittleEndian, events); err != nil {
			return nil, err
		}
		for _, e := range events {
			r.Events = append(r.Events, e.Event)
		}
		if n < len(buffer) {
			return r.Events[had:], nil
		}
	}
}

// Close closes the file.
func (r *Reader) Close() error { return r.file.Close() }
