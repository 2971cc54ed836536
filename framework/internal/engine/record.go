package engine

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/qgen-go/qgen/framework/internal/anchor"
	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/record"
	"github.com/qgen-go/qgen/framework/internal/sieve"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/sqlstate"
)

// busyWait spaces out the tries at a row that someone else has locked. That is
// usually another worker's lease passing over it, and soon ends.
var busyWait = backoff.Range{Min: 2 * time.Millisecond, Max: 250 * time.Millisecond}

type recordState[M any] struct {
	ramp     record.Ramp
	waiting  []*job[M]
	oldest   time.Time // when the first of them began to wait
	inFlight bool      // a write on its own
	writing  int       // outcomes in trips

	failures int // writes in a row that failed; outcomes then travel alone
	sift     siftState[M]
	retryAt  time.Time // after such a failure

	busy      []*job[M] // their rows were locked
	busyTries int
	busyUntil time.Time
}

// settle gives a job its outcome, to be written.
func (r *runner[M]) settle(j *job[M], outcome record.Outcome) {
	if j.outcome = outcome; j.cancelled && outcome.State == record.Queued {
		j.outcome.State = record.Cancelled
	}
	s := &j.shard.records
	if len(s.waiting) == 0 {
		s.oldest = r.now
	}
	s.waiting = append(s.waiting, j)
	if r.Options.PerKey > 0 && j.outcome.State != record.Queued {
		j.shard.planner.Pace.Urge() // its key's next message waits for this
	}
}

// record writes the outcomes that cannot wait for a receive to take them along.
func (r *shard[M]) record() {
	s := &r.records
	r.siftOutcomes()
	if len(s.busy) > 0 && r.due(s.busyUntil) {
		for _, j := range s.busy {
			r.settle(j, j.outcome)
		}
		s.busy = nil
	}
	if len(s.waiting) == 0 || s.inFlight || !r.due(s.retryAt) {
		return
	}
	if !r.stopping() && !r.due(s.ramp.Due(len(s.waiting), s.oldest, r.planner.Pace.Gap())) {
		return
	}
	s.inFlight = true
	batch := r.takeOutcomes()
	r.send(r.lasting, recording, r.outcomeSteps(batch, false), func(_ trip.Report, err error) {
		if s.inFlight = false; batch.promoted > 0 {
			r.planner.Pace.Urge()
		}
		if err != nil && sieve.Suspect(err) {
			s.writing, s.failures = s.writing-len(batch.jobs), 0
			r.freeKeys(batch.freed...)
			r.amend(batch.jobs, err)
			s.sift.sieve.Add(batch.jobs...)
			return
		}
		r.recorded(batch, err)
		if err != nil {
			s.retryAt = r.now.Add(backoff.Outage.After(s.failures))
		}
	})
}

// outcomesForRide takes the outcomes to send with a lease. It takes none while
// trips are failing, in case it is the lease that rolls them back.
func (r *shard[M]) outcomesForRide() *outcomes[M] {
	if len(r.records.waiting) == 0 || r.records.failures > 0 || r.planner.Failing() {
		return &outcomes[M]{}
	}
	return r.takeOutcomes()
}

func (r *shard[M]) takeOutcomes() *outcomes[M] {
	s := &r.records
	n := min(len(s.waiting), record.MaxBatch)
	batch := newOutcomes(s.waiting[:n], r.Options.ExpireAfter)
	s.waiting = slices.Clone(s.waiting[n:])
	s.ramp.Written(r.now, n)
	s.writing += n
	return batch
}

// recorded takes in the end of a trip that carried outcomes.
func (r *shard[M]) recorded(batch *outcomes[M], err error) {
	if r.records.writing -= len(batch.jobs); err != nil {
		r.freeKeys(batch.freed...)
	}
	if len(batch.jobs) == 0 {
		return
	}
	if err != nil {
		r.recordFailed(batch, err)
		return
	}
	s := &r.records
	s.failures = 0
	misses := batch.misses()
	wasBusy := len(s.busy)
	for _, j := range batch.jobs {
		busy, miss := misses[j.ID]
		switch {
		case busy:
			j.place.Valid = false
			s.busy = append(s.busy, j)
			continue
		case miss && !j.inDoubt:
			r.log.Warn("qgen: lease lost; this attempt's outcome was not stored", "id", j.ID, "attempt", j.Attempt)
		case miss:
		case j.outcome.State == record.Queued && j.outcome.Delay == 0:
			r.planner.Anchors[j.level].Owe(anchor.Span{From: anchor.Position{Due: j.due, ID: j.ID}, Until: j.due})
		case j.outcome.Delay > 0 || r.Options.Replace:
			r.planner.Pace.Hint(r.now) // the next receives find out when it is due
		}
		if !miss || j.inDoubt {
			r.tally.stored(&j.outcome)
		}
		if !miss && j.intended != nil {
			r.logOutcome(j, j.outcome)
		}
		if r.forget(j); j.outcome.State != record.Queued {
			r.ended(j)
		}
	}
	if s.busyTries++; len(s.busy)-wasBusy < len(batch.jobs) {
		s.busyTries = 0
	}
	if wasBusy == 0 {
		s.busyUntil = r.now.Add(busyWait.After(s.busyTries))
	}
}

func (r *shard[M]) recordFailed(batch *outcomes[M], err error) {
	r.records.failures++
	r.amend(batch.jobs, err)
	for _, j := range batch.jobs {
		r.settle(j, j.outcome)
	}
}

// amend prepares outcomes to be written again.
func (r *runner[M]) amend(jobs []*job[M], err error) {
	inDoubt, ascii := trip.InDoubt(err), sqlstate.Code(err) == sqlstate.UntranslatableCharacter
	for _, j := range jobs {
		j.inDoubt = j.inDoubt || inDoubt
		if ascii && strings.ContainsFunc(j.outcome.Error, func(c rune) bool { return c > unicode.MaxASCII }) { // the database's encoding is not UTF-8
			j.outcome.Error = strconv.QuoteToASCII(j.outcome.Error)
		}
	}
}

func (r *runner[M]) forget(j *job[M]) {
	r.held.remove(j)
	r.worker.budget.Free(j.size)
	r.bytes -= j.size
	if j.suspect {
		r.worker.suspect.Store(false)
	}
}

// finishedElsewhere forgets a job that a claim or its own transaction has finished.
func (r *runner[M]) finishedElsewhere(j *job[M]) {
	r.forget(j)
	r.ended(j)
	j.shard.freeKeys(j.key)
}
