// Package ledger knows every message that a worker holds of one queue, each in
// exactly one state. Only it changes a state, and other parts learn of the
// changes from it. It does no I/O and reads no clock.
package ledger

import (
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/outcome"
)

// Fate is how a message left the ledger.
type Fate uint8

// The fates.
const (
	// Stored is for an outcome that was written with the others, or whose write is in doubt and found its token gone.
	Stored Fate = iota
	// StoredApart is for one that was written alone, or by a claim, a reclaim or its own transaction.
	StoredApart
	// Lost is for one that was not written, as its lease was gone.
	Lost
)

// Ledger is the messages of one queue.
type Ledger struct {
	lease time.Duration
	all   []*Message
	byID  map[int64]*Message // the one leased last

	messages, calls [states]int
	recording       []int // by shard
	bytes           int

	settled  []func(*Message)
	finished []func(*Message, Fate)
}

// New returns an empty ledger for a queue with so many shards, and leases of that length.
func New(shards int, lease time.Duration) *Ledger {
	return &Ledger{lease: lease, byID: map[int64]*Message{}, recording: make([]int, shards)}
}

// OnSettle has hear called with each message that gets its outcome.
func (l *Ledger) OnSettle(hear func(*Message)) { l.settled = append(l.settled, hear) }

// OnLeave has hear called with each message that leaves.
func (l *Ledger) OnLeave(hear func(*Message, Fate)) { l.finished = append(l.finished, hear) }

// All lists the messages, until the next change.
func (l *Ledger) All() []*Message { return l.all }

// Find gives the attempt at a message that was leased last, or nil.
func (l *Ledger) Find(id int64) *Message { return l.byID[id] }

// Count counts the messages in a state.
func (l *Ledger) Count(s State) int { return l.messages[s] }

// Calls counts the calls in a state.
func (l *Ledger) Calls(s State) int { return l.calls[s] }

// Unstarted counts the messages that have a slot and have not started.
func (l *Ledger) Unstarted() int { return l.messages[Waiting] + l.messages[Claiming] }

// Slots counts the slots that are taken.
func (l *Ledger) Slots() int { return l.calls[Waiting] + l.calls[Claiming] + l.calls[Running] }

// RecordingIn counts the outcomes that are yet to be stored in one shard.
func (l *Ledger) RecordingIn(shard int) int { return l.recording[shard] }

// Bytes is the size of all messages.
func (l *Ledger) Bytes() int { return l.bytes }

// GiveUpAt is when a lease that expires then is taken for lost, with a tenth to
// go, so that its handler can be gone before another worker takes the message.
func (l *Ledger) GiveUpAt(expires time.Time) time.Time { return expires.Add(-l.lease / 10) }

// Safe reports whether a message's lease has time left for it to start, and it is still wanted.
func (l *Ledger) Safe(m *Message, now time.Time) bool {
	return !m.Lease.Lost && !m.Lease.Cancelled && now.Before(l.GiveUpAt(m.Lease.Expires))
}

// Add takes in a message that has just been leased. An earlier attempt at it is lost from
// then on: statements report by id, so its stale token must never again travel beside the new one.
func (l *Ledger) Add(m *Message) {
	l.change(m, Leased)
	if earlier := l.byID[m.ID]; earlier != nil {
		earlier.Lease.Lost = true
		earlier.Interrupt()
	}
	m.index, l.byID[m.ID] = len(l.all), m
	l.all, l.bytes = append(l.all, m), l.bytes+m.Row.Bytes
}

// Adopt gives an outcome to a row that has a token, and that this worker has not read.
func (l *Ledger) Adopt(id int64, row Row, token int64, o outcome.Outcome) *Message {
	m := &Message{Job: Job{ID: id}, Row: row, Lease: Lease{Token: token, Lost: true}, InDoubt: true}
	l.Add(m)
	l.Settle(m, o)
	return m
}

// Seat makes a call of leased messages, and gives it a slot.
func (l *Ledger) Seat(messages ...*Message) *Call {
	c := &Call{state: Waiting, seated: len(messages)}
	c.messages = append(c.one[:0], messages...)
	for _, m := range messages {
		l.change(m, Waiting)
		m.call = c
	}
	l.calls[Waiting]++
	return c
}

// Move changes the state of a call that has messages, and so of each of them.
func (l *Ledger) Move(c *Call, to State) {
	for _, m := range c.Messages() {
		l.change(m, to)
	}
	l.calls[c.state]--
	l.calls[to]++
	c.state = to
}

// Settle gives a message its outcome, to be stored. The last to leave a call frees its slot.
func (l *Ledger) Settle(m *Message, o outcome.Outcome) {
	l.change(m, Recording)
	l.unseat(m)
	l.recording[m.Row.Shard]++
	if m.Outcome = o; m.Lease.Cancelled && o.State == outcome.Queued {
		m.Outcome.State = outcome.Cancelled
	}
	for _, hear := range l.settled {
		hear(m)
	}
}

// GiveBack settles at no cost those of some messages that unwanted chooses, from the last on.
func (l *Ledger) GiveBack(messages []*Message, unwanted func(*Message) bool) {
	for _, m := range slices.Backward(messages) {
		if unwanted(m) {
			l.Settle(m, outcome.Release)
		}
	}
}

// Finish lets a message go.
func (l *Ledger) Finish(m *Message, fate Fate) {
	if m.state == Recording {
		l.recording[m.Row.Shard]--
	}
	l.change(m, Gone)
	l.unseat(m)
	if l.byID[m.ID] == m {
		delete(l.byID, m.ID)
	}
	last := len(l.all) - 1
	moved := l.all[last]
	l.all[m.index], moved.index = moved, m.index
	l.all[last] = nil
	l.all, l.bytes = l.all[:last], l.bytes-m.Row.Bytes
	l.Tell(m, fate)
}

// Tell passes on the fate of a message. One that this worker ended without holding it needs no more.
func (l *Ledger) Tell(m *Message, fate Fate) {
	for _, hear := range l.finished {
		hear(m, fate)
	}
}

// InterruptAll ends the context of every handler, and returns how many there were.
func (l *Ledger) InterruptAll() (n int) {
	for _, m := range l.all {
		if m.Interrupt() {
			n++
		}
	}
	return n
}

func (l *Ledger) unseat(m *Message) {
	if c := m.call; c != nil {
		m.call = nil
		if c.seated--; c.seated == 0 {
			l.calls[c.state]--
		}
	}
}

// change panics at an illegal change. To go on could lose a message or run it twice, which a crash cannot.
func (l *Ledger) change(m *Message, to State) {
	if !slices.Contains(follows[m.state], to) {
		panic(fmt.Sprintf("a bug in qgen: message %d is %s, and cannot become %s", m.ID, m.state, to))
	}
	l.messages[m.state]--
	l.messages[to]++
	m.state = to
}
