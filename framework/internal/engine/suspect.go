package engine

import (
	"github.com/qgen-go/qgen/framework/internal/anchor"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// receiveSuspect leases one message that may have killed a worker.
//
// When a process dies, all of its messages are leased again together, and would
// die together until their attempts ran out. So a message whose lease has lapsed
// twice, or once with one attempt left, is a suspect. Ordinary receives pass it
// over, and a worker holds one suspect at a time: the others cannot be hit again.
func (r *shard[M]) receiveSuspect() {
	if len(r.sweeps.suspects) == 0 || r.spread.Unreserved(r.free()) <= 0 || !r.worker.suspect.CompareAndSwap(false, true) {
		return
	}
	next := r.sweeps.suspects[0]
	r.sweeps.suspects = r.sweeps.suspects[1:]
	lease := r.newLease(1)
	lease.args.Add(statement.SpanOf(next.level, anchor.Span{From: next.Position, Until: next.Due}))
	lease.args.Suspects = true
	r.active++
	steps := r.leaseSteps(lease)
	if r.Options.PerKey > 0 {
		steps = append(r.gate(), steps...)
	}
	r.send(r.lasting, receiving, steps, func(report trip.Report, err error) {
		r.active--
		r.leased(lease, report, err)
		if err != nil {
			r.sweeps.suspects = nil // the next sweep finds them again
		}
		if err != nil || len(lease.rows) == 0 || lease.rows[0].Parked {
			r.worker.suspect.Store(false)
		}
	})
}
