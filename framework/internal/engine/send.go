package engine

import (
	"context"
	"time"

	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// action is a reason for a trip.
type action struct {
	name string
	lane trip.Lane
}

var (
	receiving    = action{"receive", trip.Ordinary}
	claiming     = action{"claim", trip.Ordinary}
	reserving    = action{"reserve", trip.Ordinary}
	granting     = action{"grant", trip.Urgent}
	renewing     = action{"renew", trip.Urgent}
	recording    = action{"record", trip.Urgent}
	sweeping     = action{"sweep", trip.Ordinary}
	headSweeping = action{"head sweep", trip.Slow}
	reclaiming   = action{"reclaim", trip.Ordinary}
	repairing    = action{"repair", trip.Ordinary}
	notifying    = action{"notify", trip.Ordinary}
	completing   = action{"completing groups", trip.Ordinary}
	steering     = action{"looking for pauses and cancellations", trip.Ordinary}
	sifting      = action{"record", trip.Ordinary}
	measuring    = action{"measuring a large message", trip.Ordinary}
	ending       = action{"ending the transaction of a silent worker", trip.Ordinary}
	pruning      = action{"prune", trip.Slow}
)

type actionState struct {
	kind   trip.Kind
	logged time.Time // when its failure was last logged; zero while it works
}

type actions map[action]*actionState

func (all actions) of(a action, open statement.Open) *actionState {
	if all[a] == nil {
		all[a] = &actionState{kind: trip.Kind{Lane: a.lane, Open: open}}
	}
	return all[a]
}

// send runs a trip in the background, and then calls then on the runner's goroutine.
func (r *runner[M]) send(ctx context.Context, a action, steps []trip.Step, then func(trip.Report, error)) {
	r.sendAs(ctx, a, r.actions.of(a, nil), nil, steps, then)
}

// sendAs first waits for a place in turn, unless that is nil.
func (r *runner[M]) sendAs(ctx context.Context, a action, state *actionState, turn chan struct{}, steps []trip.Step, then func(trip.Report, error)) {
	r.background(func() func() {
		if turn != nil {
			select {
			case turn <- struct{}{}:
				defer func() { <-turn }()
			case <-ctx.Done():
			}
		}
		report, err := r.worker.conns.Run(ctx, &state.kind, steps...)
		return func() {
			if ctx.Err() == nil {
				r.report(a, state, err)
			}
			if trip.TimedOut(err) {
				signal(r.worker.stalls)
			}
			if err == nil {
				r.tally.trip(a, report)
			}
			then(report, err)
		}
	})
}

// background calls do on a goroutine of its own, and what it returns on the runner's.
func (r *runner[M]) background(do func() (then func())) {
	r.trips++
	go func() {
		then := do()
		r.events <- func() {
			r.trips--
			then()
		}
	}()
}

// report logs when an action begins to fail, now and then while it does, and when it mends.
func (r *runner[M]) report(a action, state *actionState, err error) {
	const every = 10 * time.Second
	switch {
	case err == nil && !state.logged.IsZero():
		state.logged = time.Time{}
		r.log.Info("qgen: " + a.name + " works again")
	case err != nil && r.now.Sub(state.logged) >= every:
		state.logged = r.now
		r.log.Error("qgen: "+a.name+" failed; trying again", "error", err)
	}
}
