// Package dispatch takes messages from their lease to their handler, through a
// chain of stages that is built once from the declaration. Each option has its
// stage in a file of its own. A plain queue's has only the line of messages that are leased ahead.
package dispatch

import (
	"math"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// stage is one step of the chain.
type stage interface {
	loop.Part
	// giveBack settles at no cost the messages that unwanted chooses, from the
	// last on. It leaves those that are in a trip.
	giveBack(unwanted func(*ledger.Message) bool)
	// first is the size of the call that it will pass on next, or zero.
	first() int
}

// Settings are what every chain needs.
type Settings struct {
	Loop   *loop.Loop
	Ledger *ledger.Ledger
	// Slots is how many calls the worker could have, were it alone.
	Slots int
	// Open reports whether messages may start.
	Open  func() bool
	Start func(*ledger.Call)
}

// Chain is the way to one queue's handler. It is built from the handler backwards: each
// option's Add function puts a stage in front of those so far.
type Chain struct {
	Settings
	// Share is how many calls the worker's other queues leave it now.
	Share func() int

	capacity func() int // calls that the worker may have now
	beyond   func() int // messages that it may hold with no slot
	lowered  bool       // it may hold more than its slots
	size     int        // of a full call
	stages   []stage    // from the lease to the handler
	starter  *starter   // the last stage, if there are any
	pacer    pacer
	lead     lead

	// These are where a message, and a call, enter the chain.
	admit func(*ledger.Message)
	put   func(*ledger.Call)
}

// New returns an empty chain, in which a message starts as soon as it is leased, into a free slot.
func New(s Settings) *Chain {
	c := &Chain{Settings: s, size: 1, pacer: unpaced{}, put: s.Start, Share: func() int { return math.MaxInt }}
	c.capacity, c.beyond = func() int { return c.Slots }, func() int { return 0 }
	c.admit = func(m *ledger.Message) { c.put(c.Ledger.Seat(m)) }
	return c
}

// prepend puts a stage in front, and returns the way on from it.
func (c *Chain) prepend(s stage) (next func(*ledger.Call)) {
	c.wait()
	c.stages = slices.Insert(c.stages, 0, s)
	return c.put
}

// wait ends the chain with a stage in which calls can wait to start.
func (c *Chain) wait() {
	if c.starter == nil {
		c.starter = &starter{chain: c}
		c.stages, c.put = []stage{c.starter}, c.starter.line.push
	}
}

// Resize changes its slots. Handlers that are running go on.
func (c *Chain) Resize(slots int) { c.Slots, c.lowered = slots, c.lowered || slots < c.Slots }

// atOnce is how many calls may be running now.
func (c *Chain) atOnce() int { return min(c.capacity(), c.Share()) }

// Admit takes a message that has just been leased.
func (c *Chain) Admit(m *ledger.Message) {
	if len(c.stages) == 0 && c.Ledger.Slots() >= c.Slots { // which were more when its lease was sent
		c.Ledger.Settle(m, outcome.Release)
		return
	}
	c.admit(m)
}

// Turn moves the messages on as far as they can go now.
func (c *Chain) Turn() {
	if len(c.stages) == 0 {
		return
	}
	if !c.Open() || c.capacity() == 0 {
		c.giveBack(func(*ledger.Message) bool { return true })
		return
	}
	if c.lowered {
		c.lowered = false
		c.giveBack(func(*ledger.Message) bool { return (c.Slots-c.Ledger.Slots())*c.size < c.Ledger.Count(ledger.Leased) })
	}
	c.stages[len(c.stages)-1].Turn() // first too, as that makes room
	for _, s := range c.stages {
		s.Turn()
	}
	c.pacer.Turn()
}

func (c *Chain) giveBack(unwanted func(*ledger.Message) bool) {
	for _, s := range c.stages {
		s.giveBack(unwanted)
	}
}

// first is the number of messages in the call that starts next.
func (c *Chain) first() int {
	for _, s := range slices.Backward(c.stages) {
		if n := s.first(); n > 0 {
			return n
		}
	}
	return 0
}

// DropCancelled spares the messages that an operator has cancelled the rest of their wait.
func (c *Chain) DropCancelled() {
	c.giveBack(func(m *ledger.Message) bool { return m.Lease.Cancelled })
}

// DropKey gives back the messages of a key that has been paused.
func (c *Chain) DropKey(key int64) {
	c.giveBack(func(m *ledger.Message) bool { return m.Row.Key == key })
}

// Free is how many more messages the chain can take, beside so many calls that are on their way.
func (c *Chain) Free(calls int) int {
	return c.pacer.limit((c.capacity()-c.Ledger.Slots()-calls)*c.size + c.beyond() - c.Ledger.Count(ledger.Leased))
}

// Worth reports whether to receive now, for so many messages.
func (c *Chain) Worth(free int) bool { return c.pacer.worth(free) }

// Receiving notes that a receive begins.
func (c *Chain) Receiving() { c.pacer.receiving() }

// Received takes in how long a receive waited for its connection.
func (c *Chain) Received(waited time.Duration) { c.lead.receiveWait.Observe(min(waited, usualWait)) }

// pacer spaces out the starts of a whole queue.
type pacer interface {
	loop.Part
	// startOf is when n messages may start, behind so many others. It reports false if that is not known yet.
	startOf(ahead, n int) (time.Time, bool)
	// ready reports whether n messages may start now, and use then uses up their start times.
	ready(n int) bool
	use(n int)
	// limit cuts a number of free slots to the messages that can start soon.
	limit(free int) int
	worth(free int) bool
	receiving()
}

type unpaced struct{}

func (unpaced) Turn()                              {}
func (unpaced) startOf(int, int) (time.Time, bool) { return time.Time{}, true }
func (unpaced) ready(int) bool                     { return true }
func (unpaced) use(int)                            {}
func (unpaced) limit(free int) int                 { return free }
func (unpaced) worth(int) bool                     { return true }
func (unpaced) receiving()                         {}

// lead is how long the trips take that come before a start.
type lead struct {
	latency limit.Latency
	clock   limit.Clock
	claims  bool
	// receiveWait is how long receives wait for a connection, which they do in another line.
	receiveWait limit.Latency
}

// usualWait is the most that a wait for a connection counts. A longer one is a stall, which says nothing of the next trips.
const usualWait = 350 * time.Millisecond

// observe counts the wait for a connection too, or a worker whose connections are always busy would claim
// each call too late for its start time.
func (l *lead) observe(report trip.Report) {
	l.latency.Observe(min(report.Waited, usualWait) + report.Received.Sub(report.Sent))
}

// observeClock is observe for a trip whose reply has start times.
func (l *lead) observeClock(report trip.Report) {
	l.observe(report)
	l.clock.Observe(report.Snapshot.Clock, report.Sent, report.Received)
}

func (l *lead) local(t pgtype.Timestamptz) time.Time { return l.clock.Local(statement.Stamp(t)) }

// claim is how long before its start time a call is claimed.
func (l *lead) claim() time.Duration {
	if !l.claims {
		return 0
	}
	return time.Duration(l.latency)*5/4 + 2*time.Millisecond
}

// total is how long it takes from reserving a start time until it can be used.
func (l *lead) total() time.Duration { return time.Duration(l.latency) + l.claim() }
