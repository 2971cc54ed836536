package dispatch

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/internal/store/bucket"
)

// limited is a call, and what it takes of each bucket.
type limited struct {
	*ledger.Call
	buckets     []bucket.ID
	bucketsName string // the same for calls with the same buckets
	needs       []limit.Need
	came        time.Time // into its lane
	// Once it has a verdict, it starts between these, or at once if they are zero.
	start, latest time.Time
	judged        bool
	permit        *permit // nil for an heir
	// charges are those that it was alone in making, as at a slow rate, where a start that goes unused is worth getting back.
	charges map[bucket.ID]limit.Charge
}

func (w *limited) noteCharges(buckets map[bucket.ID]*limit.Bucket) {
	for _, id := range w.buckets {
		if charge, ok := buckets[id].Refundable(); ok {
			if w.charges == nil {
				w.charges = map[bucket.ID]limit.Charge{}
			}
			w.charges[id] = charge
		}
	}
}

// limitedCalls is such calls in order.
type limitedCalls []*limited

// drop takes out those that unwanted chooses, and passes them to then.
func (calls *limitedCalls) drop(unwanted func(*limited) bool, then func(*limited)) {
	*calls = slices.DeleteFunc(*calls, func(w *limited) bool {
		is := unwanted(w)
		if is {
			then(w)
		}
		return is
	})
}

func (calls *limitedCalls) giveBack(held *ledger.Ledger, unwanted func(*ledger.Message) bool) {
	for _, w := range slices.Backward(*calls) {
		held.GiveBack(w.Messages(), unwanted)
	}
	*calls = slices.DeleteFunc(*calls, func(w *limited) bool { return w.Len() == 0 })
}
