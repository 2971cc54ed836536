package engine

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/framework/internal/anchor"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/gen"
)

// steerAgain is when a second look follows a notification, which can overtake the reply to a lease.
const steerAgain = 200 * time.Millisecond

// steerState is for what operators ask: to pause the queue, and to cancel a
// message that is leased. A notification brings either at once. Without one, the
// next lease finds a pause, and the next renewal a cancellation.
type steerState struct {
	paused   atomic.Bool // calls that wait for a connection read it too
	looks    int         // that a notification still calls for
	at       time.Time
	inFlight bool
}

// pausedState is for a paused queue, which has no anchor to sweep behind, and so looks for lapsed leases from the head.
type pausedState struct {
	sweepAt  time.Time
	sweeping bool
	level    int
	from     *anchor.Position // where the next page begins; nil for the head
}

func (r *runner[M]) steered() { signal(r.steers) }

// steer looks for what has been asked, and keeps looking while the queue is paused.
func (r *runner[M]) steer() {
	s := &r.steering
	if s.inFlight || s.looks == 0 && !s.paused.Load() || !r.due(s.at) {
		return
	}
	s.inFlight, s.looks, s.at = true, max(s.looks-1, 0), r.now.Add(r.worker.PollInterval)
	if s.looks > 0 {
		s.at = r.now.Add(steerAgain)
	}
	var version []gen.QueueVersionRow
	r.send(r.running, steering, []trip.Step{r.versionStep(&version)}, func(_ trip.Report, err error) {
		if s.inFlight = false; err == nil {
			r.notePause(len(version) > 0 && version[0].Paused)
		}
	})
	for shard, held := range byShard(r.held.all) {
		if shard.ailing {
			continue // renewals ask too
		}
		cancelled, step := shard.cancelStep(held)
		shard.send(r.running, steering, []trip.Step{step}, func(_ trip.Report, err error) {
			if err == nil {
				r.cancel(held, *cancelled)
			}
		})
	}
}

func (r *runner[M]) notePause(paused bool) {
	switch was := r.steering.paused.Swap(paused); {
	case paused && !was:
		r.log.Info("qgen: the queue is paused")
	case was && !paused:
		r.log.Info("qgen: the queue is resumed")
		r.hint()
	}
}

// sweepPaused frees the messages of workers that have died, so that operators can act on them.
func (r *shard[M]) sweepPaused() {
	every := 3 * time.Second * r.slowness
	s := &r.paused
	if s.sweeping || !r.due(s.sweepAt) {
		return
	}
	s.sweeping = true
	var rows []statement.Live
	args := statement.Sweep{Span: statement.SpanOf(s.level, anchor.Span{From: *cmp.Or(s.from, &anchor.Head), Until: anchor.Dusk}), Limit: anchor.SweepLimit}
	r.send(r.running, headSweeping, []trip.Step{trip.Call(r.Statements.Sweep, args, &rows)}, func(report trip.Report, err error) {
		if s.sweeping, s.sweepAt = false, r.now.Add(every); err != nil {
			return
		}
		lapsed := slices.DeleteFunc(live(rows), func(row anchor.Live) bool { return row.Token == 0 || row.LeasedUntil > report.Snapshot.Clock })
		if r.reclaim(s.level, lapsed); len(rows) == anchor.SweepLimit {
			s.from = &live(rows[len(rows)-1:])[0].Position
		} else {
			s.from, s.level = nil, (s.level+1)%len(r.planner.Anchors)
		}
		rest := 100 * report.Received.Sub(report.Sent)
		if s.from == nil && s.level == 0 {
			rest = max(rest, every)
		} else if len(lapsed) > 0 {
			rest = 0
		}
		s.sweepAt = r.now.Add(rest)
	})
}

// cancelStep asks which of some jobs are to be cancelled.
func (r *shard[M]) cancelStep(jobs []*job[M]) (*[]int64, trip.Step) {
	ids, cancelled := make([]int64, len(jobs)), new([]int64)
	for i, j := range jobs {
		ids[i] = j.ID
	}
	return cancelled, trip.Call(r.Statements.Cancelling, ids, cancelled)
}

// cancel keeps jobs from starting, and interrupts the calls that have no other job.
// Their leases are kept until their handlers return.
func (r *runner[M]) cancel(jobs []*job[M], ids []int64) {
	if len(ids) == 0 {
		return
	}
	slices.Sort(ids)
	defer r.dismissCancelled()
	for _, j := range jobs {
		if _, found := slices.BinarySearch(ids, j.ID); !found {
			continue
		}
		j.cancelled = true
		if c := j.running; c != nil && !j.locked() && !slices.ContainsFunc(c.jobs, func(j *job[M]) bool { return !j.cancelled }) && j.interrupt() {
			r.log.Info("qgen: message was cancelled; cancelling its handler", "id", j.ID, "attempt", j.Attempt)
		}
	}
}
