package share

import (
	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
)

// mostAhead is the most slots that a queue asks for beyond those that it uses. No receive fills more.
const mostAhead = 1000

// Settings are what one queue's portion needs.
type Settings struct {
	Loop   *loop.Loop
	Ledger *ledger.Ledger
	Batch  int // the messages in a full call
	// Leasing reports whether the queue may lease, and Suspect whether a message waits that is leased alone.
	Leasing, Suspect func() bool
	Demand           func() fetch.Demand
}

// Portion is one queue's part of the cap. Its turn comes after whatever frees slots, and before the receives.
type Portion struct {
	settings Settings
	cap      *Cap
	member   *member
	// slots is never more than the member has, nor fewer than the handlers that are running.
	slots, wanted int
	begun         int // receives, at its last turn
}

// NewPortion has a queue take part in a cap. It is called before any of the worker's loops runs.
func NewPortion(c *Cap, s Settings) *Portion {
	return &Portion{settings: s, cap: c, member: c.join(s.Loop.Wake)}
}

// Slots is how many calls the queue may have now.
func (p *Portion) Slots() int { return p.slots }

// Short reports whether it waits for more.
func (p *Portion) Short() bool { return p.slots < p.wanted }

// Free is how many more messages its slots take, beside so many calls that are on their way.
func (p *Portion) Free(calls int) int {
	held := p.settings.Ledger
	return (p.slots-held.Slots()-calls)*p.settings.Batch - held.Count(ledger.Leased)
}

// Turn gives up the slots that the queue has no use for, and asks for those that it has.
func (p *Portion) Turn() {
	s, d := &p.settings, p.settings.Demand()
	slotsWith := func(more int) int {
		return s.Ledger.Slots() + d.Calls + (s.Ledger.Count(ledger.Leased)+d.Messages+more+s.Batch-1)/s.Batch
	}
	used := slotsWith(0)
	switch p.wanted = used; {
	case d.Room == 0 || !s.Leasing():
	case d.Wanted && d.Backlog:
		p.wanted = min(slotsWith(d.Room), used+mostAhead)
	case d.Wanted: // it may find nothing, or wait for a lock, and should keep little from the others meanwhile
		p.wanted = min(slotsWith(d.Room), used+min(p.cap.even(), mostAhead))
	case s.Suspect():
		p.wanted++
	}
	had := p.slots
	p.slots = p.cap.ask(p.member, used, p.wanted, d.Begun != p.begun)
	// The next turn starts the calls that lacked a slot, and gives up what this one's receives leave.
	if p.begun = d.Begun; p.slots > had {
		s.Loop.Again()
	}
}
