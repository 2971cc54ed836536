package engine

import (
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// Leases are looked at ten times in their length, renewed once three tenths
// have passed, and given up for lost with one tenth to go.
const (
	leaseTicks = 10
	renewAfter = 3
)

type renewal struct {
	inFlight bool
	failures int // renewals in a row that left a lease unrenewed
}

// interruptAt is when a handler is told to stop unless its lease has been
// renewed, so that it can be gone before another worker takes the message.
func (r *runner[M]) interruptAt(expires time.Time) time.Time {
	return expires.Add(-r.Options.Lease / leaseTicks)
}

// renew keeps the leases of the jobs that are held, for as long as they are:
// also that of a handler that ignores its context, which must not run twice.
func (r *runner[M]) renew() {
	if len(r.held.all) == 0 || !r.due(r.renewAt) {
		return
	}
	tick := r.Options.Lease / leaseTicks
	r.renewAt = r.now.Add(tick)
	var due []*job[M]
	for _, j := range r.held.all {
		if j.lost || j.locked() || j.expires.Sub(r.now) > r.Options.Lease-renewAfter*tick {
			continue
		}
		if at := r.interruptAt(j.expires); !at.After(r.now) {
			r.loseLease(j)
		} else if at.Before(r.renewAt) {
			r.renewAt = at
		}
		due, j.place.Valid = append(due, j), false
	}
	r.due(r.renewAt)
	for s, jobs := range byShard(due) {
		s.extend(jobs)
	}
}

func (r *shard[M]) extend(due []*job[M]) {
	if r.renewal.inFlight {
		return
	}
	r.renewal.inFlight = true
	args := statement.Renew{Lease: r.Options.Lease}
	for _, j := range due {
		args.Add(j.ID, j.token)
	}
	var missed []statement.Miss
	cancelled, cancelStep := r.cancelStep(due)
	r.send(r.lasting, renewing, []trip.Step{trip.Call(r.Statements.Renew, args, &missed), cancelStep}, func(report trip.Report, err error) {
		if r.renewal.inFlight = false; err == nil {
			r.cancel(due, *cancelled)
		}
		if err == nil && r.renewed(due, missed, report.Sent) {
			r.renewal.failures = 0
			return
		}
		r.renewal.failures++
		if again := r.now.Add(backoff.Outage.After(r.renewal.failures)); again.Before(r.renewAt) {
			r.renewAt = again
		}
	})
}

// renewed takes in a renewal, and reports whether no row was busy.
func (r *runner[M]) renewed(due []*job[M], missed []statement.Miss, sent time.Time) (all bool) {
	all = true
	misses := busyByID(missed)
	for _, j := range due {
		switch busy, miss := misses[j.ID]; {
		case !miss:
			j.expires = sent.Add(r.Options.Lease)
		case busy:
			all = false
		default:
			j.lost = true
			r.loseLease(j)
		}
	}
	return all
}

func (r *runner[M]) loseLease(j *job[M]) {
	if !j.locked() && j.interrupt() {
		r.log.Warn("qgen: cannot keep the lease; cancelling the handler", "id", j.ID, "attempt", j.Attempt)
	}
}
