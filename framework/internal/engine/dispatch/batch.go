package dispatch

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
)

// Batch is the options batch and batch_wait.
type Batch struct {
	Size        int
	Wait        time.Duration
	MaxAttempts int
	// Coming reports whether more messages are on their way.
	Coming func() bool
	// Pressed reports whether another queue needs the slot that a batch waits in. It can be nil.
	Pressed func() bool
}

// AddBatch gathers messages into calls.
func AddBatch(c *Chain, b Batch) {
	s := &batcher{Batch: b, chain: c}
	s.next = c.prepend(s)
	c.admit, c.size = s.admit, b.Size
}

type batcher struct {
	Batch
	chain     *Chain
	next      func(*ledger.Call)
	gathering []*ledger.Message
}

func (s *batcher) admit(m *ledger.Message) {
	// On its last try a message runs alone, in case another has been failing its batches.
	if m.Lease.Suspect || m.Attempt > 1 && m.Attempt >= s.MaxAttempts {
		s.next(s.chain.Ledger.Seat(m))
	} else {
		s.gathering = append(s.gathering, m)
	}
}

// Turn makes batches. One that is not full waits for batch_wait, and for the receives of a backlog.
func (s *batcher) Turn() {
	c := s.chain
	for len(s.gathering) > 0 && c.Ledger.Slots() < c.atOnce() {
		n := min(len(s.gathering), s.Size)
		if n < s.Size && (s.Coming() || !s.waited()) {
			return
		}
		s.next(c.Ledger.Seat(s.gathering[:n]...))
		clear(s.gathering[:n])
		s.gathering = s.gathering[n:]
	}
}

func (s *batcher) waited() bool {
	return s.chain.Loop.Due(s.gathering[0].Lease.Began.Add(s.Wait)) || s.Pressed != nil && s.Pressed()
}

func (s *batcher) giveBack(unwanted func(*ledger.Message) bool) {
	s.chain.Ledger.GiveBack(s.gathering, unwanted)
	s.gathering = slices.DeleteFunc(s.gathering, func(m *ledger.Message) bool { return m.State() != ledger.Leased })
}

func (s *batcher) first() int { return 0 }
