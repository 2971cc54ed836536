package dispatch

import (
	"math"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/fifo"
	"github.com/qgen-go/qgen/framework/internal/outcome"
)

const (
	// mostHeld is the most messages that a worker's slots and those ahead of them come to.
	mostHeld = 2000
	// aheadPatience is how long, beyond two receives, a message waits for a slot before it goes back.
	aheadPatience = 50 * time.Millisecond
	// slowestReceive bounds the time that counts as one receive, which a lock can make seconds.
	slowestReceive = 250 * time.Millisecond
)

// Ahead leases messages before they have slots, so that fast handlers do not wait for round trips. It takes
// as many as have lately been finished in the time of one receive, and so none if the handlers are slower than that.
type Ahead struct {
	chain   *Chain
	changed func()
	line    fifo.Line[*ledger.Message]
	latency limit.Latency
	// finished counts the messages that were quick. It fades in the time of one receive.
	finished float64
	faded    time.Time
	allowed  int
}

// AddAhead is for a chain that has no other stage. Changed hears of each change to Allowed.
func AddAhead(c *Chain, changed func()) *Ahead {
	a := &Ahead{chain: c, changed: changed}
	c.stages, c.admit, c.beyond = []stage{a}, a.line.Push, a.Allowed
	c.Ledger.OnSettle(func(m *ledger.Message) {
		if m.Outcome.Returned && c.Loop.Now().Sub(m.Lease.Began) <= 2*a.receive() {
			a.fade()
			a.finished++
		}
	})
	return a
}

// Received takes in how long a receive took.
func (a *Ahead) Received(took time.Duration) { a.latency.Observe(min(took, slowestReceive)) }

// Allowed is how many messages it may hold now.
func (a *Ahead) Allowed() int { return a.allowed }

func (a *Ahead) receive() time.Duration { return max(time.Duration(a.latency), time.Microsecond) }

func (a *Ahead) fade() {
	if now := a.chain.Loop.Now(); now.After(a.faded) {
		a.finished, a.faded = a.finished*math.Exp(-float64(now.Sub(a.faded))/float64(a.receive())), now
	}
}

// Turn starts the messages that there are slots for, and gives all the others back if the first has waited too long.
func (a *Ahead) Turn() {
	c, now := a.chain, a.chain.Loop.Now()
	for a.line.Len() > 0 && c.Ledger.Slots() < c.Slots {
		if m := a.line.Pop(); c.Ledger.Safe(m, now) {
			c.Start(c.Ledger.Seat(m))
		} else {
			c.Ledger.Settle(m, outcome.Release)
		}
	}
	if a.fade(); a.line.Len() > 0 && c.Loop.Due(a.line.All()[0].Lease.Began.Add(2*a.receive()+aheadPatience)) {
		a.giveBack(func(*ledger.Message) bool { return true })
		a.finished = 0
	}
	if allowed := max(0, min(int(a.finished), mostHeld-c.Slots)); allowed != a.allowed {
		a.allowed = allowed
		a.changed()
	}
}

func (a *Ahead) giveBack(unwanted func(*ledger.Message) bool) {
	a.chain.Ledger.GiveBack(a.line.All(), unwanted)
	a.line.Remove(func(m *ledger.Message) bool { return m.State() != ledger.Leased })
}

func (a *Ahead) first() int { return min(a.line.Len(), 1) }
