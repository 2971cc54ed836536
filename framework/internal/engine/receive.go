package engine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/anchor"
	"github.com/qgen-go/qgen/framework/internal/codec"
	"github.com/qgen-go/qgen/framework/internal/receive"
	"github.com/qgen-go/qgen/framework/internal/record"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/gen"
)

// newerWait is how long a message that needs newer code is left for a worker that has it.
const newerWait = 5 * time.Second

// budgetPoll is how often a queue looks whether another has made room.
const budgetPoll = 20 * time.Millisecond

// free is how many more messages the runner can take.
func (r *runner[M]) free() int {
	size := max(r.Options.Batch, 1)
	unrecorded := len(r.held.all) - r.active*size - r.loose()
	for _, s := range r.shards {
		if s.ailing { // it gives no more messages, and must not stop the others
			unrecorded -= len(s.records.waiting) + s.records.writing
		}
	}
	if unrecorded > r.Options.Concurrency*size+2*record.MaxBatch {
		return 0 // a crash would repeat all of these
	}
	if r.bytes > 0 && r.worker.budget.Spent() {
		r.due(r.now.Add(budgetPoll))
		return 0
	}
	return r.paced((r.capacity()-r.active)*size - r.loose())
}

// loose counts the jobs that are not yet in a call.
func (r *runner[M]) loose() int { return len(r.line.gathering) + r.keyRates.count() }

// receive starts the receives that are due.
func (r *runner[M]) receive() {
	for {
		free := r.free()
		next, at, ok := r.spread.Due(r.now, free)
		if !ok || !r.due(at) || !r.worthReceiving(r.spread.Unreserved(free)) {
			return
		}
		r.rates.received = r.now
		r.shards[next].receiveBy(r.spread.Begin(r.now, next, free))
		r.tally.WidestWave = max(r.tally.WidestWave, int64(r.spread.Width()))
	}
}

// receiveBy starts one receive. Waiting outcomes go along.
func (r *shard[M]) receiveBy(plan *receive.Receive) {
	outcomes := r.outcomesForRide()
	lease := r.newLease(plan.Limit)
	lease.args.Reach += int32(max(0, min(r.keys.parking, r.planner.Rows()-plan.Limit)))
	for level, span := range plan.Spans {
		lease.args.Add(statement.SpanOf(level, span))
	}
	steps := append(r.outcomeSteps(outcomes, true), r.leaseSteps(lease)...)
	next := make([][]statement.Due, len(plan.Spans))
	for level := 0; plan.Peek && level < len(next); level++ {
		steps = append(steps, r.peekStep(level, &next[level]))
	}
	r.send(r.lasting, receiving, steps, func(report trip.Report, err error) {
		r.stir()
		r.recorded(outcomes, err)
		if !r.leased(lease, report, err) {
			r.planner.Abort(r.now, plan)
			if tooLarge := trip.RowTooLarge(err); tooLarge || errors.Is(err, trip.ErrOverBudget) {
				if r.planner.Shrink(); tooLarge && lease.args.Reach == 1 {
					r.examine(plan.Spans)
				}
			}
			return
		}
		r.spread.Finish(r.now, r.number, plan, lease.result(report, slices.Concat(next...)))
		if r.sweeps.ready = true; len(lease.rows) > 0 {
			r.sweeps.NoLaterThan(r.now.Add(receive.SweepEvery))
		}
	})
}

func (r *shard[M]) peekStep(level int, next *[]statement.Due) trip.Step {
	return trip.Call(r.Statements.Peek, statement.Peek{Level: int16(level + 1), Within: 2 * r.slowness * r.worker.PollInterval}, next)
}

// lease is one lease statement and what it returned.
type lease[M any] struct {
	args    statement.Lease
	rows    []statement.Leased[M]
	meter   trip.Meter
	version []gen.QueueVersionRow
}

func (r *runner[M]) newLease(limit int) *lease[M] {
	return &lease[M]{meter: trip.Meter{Budget: &r.worker.budget}, args: statement.Lease{
		PerKey:      int32(r.Options.PerKey),
		Limit:       int32(limit),
		Reach:       int32(limit),
		Token:       newToken(),
		Lease:       r.Options.Lease,
		MaxAttempts: int32(r.Options.MaxAttempts),
	}}
}

func newToken() int64 { return 1 + rand.Int64N(math.MaxInt64) }

// leaseSteps reads the queue's version after the lease, which holds a lock on
// the table by then, so that no migration can come between the two.
func (r *shard[M]) leaseSteps(l *lease[M]) []trip.Step {
	return []trip.Step{l.meter.Of(trip.Call(r.Statements.Lease, l.args, &l.rows)), r.versionStep(&l.version)}
}

func levelOf[M any](row *statement.Leased[M]) int { return max(int(row.Level)-1, 0) }

func (l *lease[M]) result(report trip.Report, next []statement.Due) receive.Result {
	result := receive.Result{Snapshot: report.Snapshot, Leased: len(l.rows), Bytes: l.meter.Total, NextDue: anchor.Dusk}
	if n := len(l.rows); n > 0 {
		last := &l.rows[n-1]
		result.Locked, result.Oldest = int(last.Locked), statement.Stamp(l.rows[0].DueAt)
		result.Last, result.LastLevel = anchor.Position{Due: statement.Stamp(last.DueAt), ID: last.ID}, levelOf(last)
	}
	for _, due := range next {
		result.NextDue = min(result.NextDue, statement.Stamp(due))
	}
	return result
}

// leased takes in the end of a trip with a lease, and reports whether its
// messages were kept. It leaves the rows in the order of the queue.
func (r *shard[M]) leased(l *lease[M], report trip.Report, err error) (kept bool) {
	held := r.bytes
	defer func() { r.worker.budget.Free(l.meter.Total - (r.bytes - held)) }()
	if err != nil {
		if trip.InDoubt(err) {
			r.disown(l.args.Token)
		}
		r.doubtSchema(err)
		return false
	}
	large := map[int64]int{} // the others count as nothing
	for i, size := range l.meter.Sizes {
		if size > 256 {
			large[l.rows[i].ID] = size
		}
	}
	slices.SortFunc(l.rows, func(a, b statement.Leased[M]) int {
		return cmp.Or(cmp.Compare(a.Level, b.Level), cmp.Compare(statement.Stamp(a.DueAt), statement.Stamp(b.DueAt)), cmp.Compare(a.ID, b.ID))
	})
	expires := report.Sent.Add(r.Options.Lease)
	if unfit := r.compareVersion(l.version); unfit != nil {
		r.noteSchema(unfit)
	} else if l.version[0].Paused {
		r.notePause(true)
	}
	if len(l.rows) == 0 {
		r.tally.EmptyReceives++
	}
	late := len(l.rows) > 0 && !r.now.Before(r.interruptAt(expires))
	if late {
		r.log.Warn("qgen: a receive took most of the lease; its messages go back", "took", r.now.Sub(report.Sent), "lease", r.Options.Lease)
	}
	kept = r.schema.unfit == nil && !r.steering.paused.Load() && r.running.Err() == nil && !late

	r.keys.parking = 0
	for i := range l.rows {
		row := &l.rows[i]
		if row.Parked {
			r.keys.parking += 2
			continue
		}
		if late && r.held.byID[row.ID] != nil {
			// The lease may have lapsed, and a later one have taken the message. If not, a sweep gives it back.
			if r.disown(l.args.Token); l.args.Suspects {
				r.worker.suspect.Store(false)
			}
			continue
		}
		r.bytes += large[row.ID]
		j := &job[M]{
			size: large[row.ID],
			Message: Message[M]{
				ID: row.ID, Attempt: int(row.Attempt), MaxAttempts: r.Options.MaxAttempts, Priority: levelOf(row) + 1,
				EnqueuedAt: row.EnqueuedAt.Time, DueAt: row.DueAt.Time, ScheduledAt: row.ScheduledAt.Time, Trace: row.Trace, Body: row.Message,
			},
			shard: r, due: statement.Stamp(row.DueAt), level: levelOf(row), key: row.Key, group: row.Group, place: row.Place,
			token: l.args.Token, leased: r.now, expires: expires, suspect: l.args.Suspects,
		}
		j.place.Valid = r.Statements.Finish != nil
		r.held.add(j)
		if !kept {
			r.settle(j, record.Release)
		} else if outcome, refused := r.refuse(j, row, report.Snapshot.Clock); refused {
			r.logOutcome(j, outcome)
			r.settle(j, outcome)
		} else {
			r.tally.leased(report.Snapshot.Clock.Sub(j.due))
			r.admit(j)
		}
	}
	return kept
}

// refuse gives the outcome of a message that must not reach its handler.
func (r *runner[M]) refuse(j *job[M], row *statement.Leased[M], clock anchor.Stamp) (record.Outcome, bool) {
	allowed := r.Options.MaxAttempts
	if row.Lapses == 1 {
		allowed++ // one lost worker may be another message's doing, and never ends this one
	}
	switch {
	case int(row.Attempt) > allowed:
		return record.Retire("no attempts left"), true
	case r.Options.ExpireAfter > 0 && clock.Sub(statement.Stamp(row.EnqueuedAt)) >= r.Options.ExpireAfter:
		return record.Retire(fmt.Sprintf("expired: not done within %s", r.Options.ExpireAfter)), true
	case errors.Is(row.Unfit, codec.ErrNewer):
		return record.Outcome{State: record.Queued, Delay: newerWait, Refund: true, Error: "waiting for a newer worker: " + record.Text(row.Unfit)}, true
	case row.Unfit != nil:
		// Retried like any failure, since a deploy or an UPDATE can mend it.
		return r.unstarted(j, fmt.Errorf("the row does not fit its Go type: %w", row.Unfit)), true
	}
	return record.Outcome{}, false
}

// unstarted judges a failure from before the handler, when it is certain that nothing was sent.
func (r *runner[M]) unstarted(j *job[M], err error) record.Outcome {
	policy := r.policy
	policy.AtMostOnce = false
	return policy.Judge(err, j.Attempt, false)
}
