package lease

import (
	"slices"
	"sync/atomic"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
)

// Suspects receives the messages that may have killed a worker.
//
// When a process dies, all of its messages are leased again together, and would
// die together until their attempts ran out. So a message whose lease has lapsed
// twice, or once with one attempt left, is a suspect. Ordinary receives pass it
// over, and a worker holds one suspect at a time: the others cannot be hit again.
type Suspects struct {
	fetcher  *fetch.Fetcher
	sweepers []*Sweeper
	taken    *atomic.Bool
}

// NewSuspects returns the part for one queue. All queues of a worker share taken, which is set from when a
// suspect is asked for until its outcome is stored.
func NewSuspects(f *fetch.Fetcher, held *ledger.Ledger, sweepers []*Sweeper, taken *atomic.Bool) *Suspects {
	held.OnLeave(func(m *ledger.Message, _ ledger.Fate) {
		if m.Lease.Suspect {
			taken.Store(false)
		}
	})
	return &Suspects{f, sweepers, taken}
}

// Waiting reports whether it would lease one now, given room.
func (s *Suspects) Waiting() bool {
	return slices.ContainsFunc(s.sweepers, func(sweeper *Sweeper) bool { return len(sweeper.suspects) > 0 }) && !s.taken.Load()
}

// Turn leases the next suspect, if the worker has none.
func (s *Suspects) Turn() {
	for _, sweeper := range s.sweepers {
		if len(sweeper.suspects) == 0 || !s.fetcher.HasRoom() || !s.taken.CompareAndSwap(false, true) {
			continue
		}
		next := sweeper.suspects[0]
		sweeper.suspects = sweeper.suspects[1:]
		s.fetcher.ReceiveSuspect(sweeper.Shard, next.level, next.Position, func(held bool, err error) {
			if err != nil {
				sweeper.suspects = nil // the next sweep finds them again
			}
			if !held {
				s.taken.Store(false)
			}
		})
	}
}
