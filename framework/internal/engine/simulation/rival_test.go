package simulation

import (
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/share"
)

// rival stands for a worker's other queues, which have a backlog and take what its cap leaves them.
type rival struct {
	worker  *worker
	portion *share.Portion
	demand  fetch.Demand
}

func newRival(w *worker, c *share.Cap) *rival {
	r := &rival{worker: w, demand: fetch.Demand{Room: w.sim.cap, Wanted: true, Backlog: true}}
	r.portion = share.NewPortion(c, share.Settings{
		Loop: w.engine.Loop, Ledger: ledger.New(1, time.Second), Batch: 1,
		Leasing: func() bool { return true }, Demand: func() fetch.Demand { return r.demand },
	})
	w.engine.Loop.Add(r.portion, r)
	return r
}

func (r *rival) Turn() {
	for w := r.worker; r.portion.Free(r.demand.Calls) > 0; {
		r.demand.Calls, r.demand.Begun = r.demand.Calls+1, r.demand.Begun+1
		w.sim.judge.checkCap(w)
		w.World.After(w.World.Within(200*time.Millisecond), func() {
			r.demand.Calls--
			w.Poke()
		})
	}
}

func (j *judge) checkCap(w *worker) {
	if w.rival == nil {
		return
	}
	calls := map[*ledger.Call]bool{}
	for _, r := range j.runs {
		if r.worker == w && r.ended.IsZero() {
			calls[r.call] = true
		}
	}
	if others := w.rival.demand.Calls; len(calls)+others > j.cap {
		j.breach(limitsHold, "worker %d has %d calls, and %d of other queues", w.number, len(calls), others)
	}
}
