package engine

import (
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/record"
	"github.com/qgen-go/qgen/framework/internal/sieve"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// stuckWait is the time between tries at outcomes that cannot be stored in any form.
const stuckWait = time.Second

// siftState holds the outcomes of writes that failed, while the others go on beside them.
type siftState[M any] struct {
	sieve    sieve.Sieve[*job[M]]
	inFlight bool
	failures int
	retryAt  time.Time

	stuck   []*job[M]
	stuckAt time.Time
}

// sift writes the next part of the outcomes among which one is at fault.
func (r *shard[M]) siftOutcomes() {
	s := &r.records.sift
	if len(s.stuck) > 0 && r.due(s.stuckAt) {
		for _, j := range s.stuck {
			s.sieve.Add(j)
		}
		s.stuck = nil
	}
	if s.sieve.Len() == 0 || s.inFlight || !r.due(s.retryAt) {
		return
	}
	batch := newOutcomes(s.sieve.Next(), r.Options.ExpireAfter)
	s.inFlight = true
	r.records.writing += len(batch.jobs)
	r.send(r.lasting, sifting, r.writeSteps(batch), func(_ trip.Report, err error) {
		if s.inFlight = false; err == nil {
			s.failures = 0
			r.recorded(batch, nil)
			for _, j := range batch.jobs {
				if j.outcome.State != record.Queued {
					r.freeKeys(j.key)
				}
			}
			return
		}
		r.records.writing -= len(batch.jobs)
		r.amend(batch.jobs, err)
		switch j := batch.jobs[0]; s.sieve.Failed(batch.jobs, err) {
		case sieve.Halved:
			return
		case sieve.Passing:
			s.sieve.Add(batch.jobs...)
		case sieve.Refused:
			if lesser, ok := r.policy.Refused(j.outcome, err); ok {
				if j.intended == nil {
					j.intended = new(j.outcome)
				}
				j.outcome, j.place.Valid = lesser, false
				s.sieve.Add(j)
				return
			}
			fallthrough
		case sieve.Blocked:
			if j.intended != nil {
				j.outcome, j.intended = *j.intended, nil
			}
			if !j.stuck {
				r.log.Error("qgen: cannot store a message's outcome; trying again", "id", j.ID, "error", err)
			}
			if j.stuck = true; len(s.stuck) == 0 {
				s.stuckAt = r.now.Add(stuckWait)
			}
			s.stuck = append(s.stuck, j)
		}
		s.failures++
		s.retryAt = r.now.Add(backoff.Outage.After(s.failures))
	})
}
