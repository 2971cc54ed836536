package dispatch

import (
	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/internal/store/bucket"
)

// mostRefunds is how many charges a worker gets back from one bucket before it next forgets them. It takes the same
// start again, for the same call or another, so with no bound it could keep a rate from all others.
const mostRefunds = 3

// refunds holds the charges of calls that did not start after all.
type refunds struct {
	due   map[bucket.ID]limit.Charge
	count map[bucket.ID]int
}

func newRefunds() *refunds {
	return &refunds{due: map[bucket.ID]limit.Charge{}, count: map[bucket.ID]int{}}
}

// add has the next round undo those of a call's charges that are within the bound.
func (r *refunds) add(charges map[bucket.ID]limit.Charge) {
	for id, charge := range charges {
		if r.count[id]++; r.count[id] <= mostRefunds {
			r.due[id] = charge
		}
	}
}

// take gives each refund once, even if its round fails: sent twice, it could undo another worker's equal charge.
func (r *refunds) take() (due map[bucket.ID]limit.Charge) {
	if len(r.due) > 0 {
		due, r.due = r.due, map[bucket.ID]limit.Charge{}
	}
	return due
}

func (r *refunds) forget() { clear(r.count) }
