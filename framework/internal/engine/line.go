package engine

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/record"
)

// claimLife is how long, beyond the usual, a claim still counts as made just now.
const claimLife = 250 * time.Millisecond

// line holds the jobs between their lease and their handler. They gather into
// calls, are claimed, and start when the limits allow. A queue that declares
// none of that passes straight through.
type line[M any] struct {
	gathering []*job[M]
	unclaimed calls[M]
	claiming  calls[M] // in trips; in no order
	cleared   calls[M]
}

// calls is a list that counts its jobs.
type calls[M any] struct {
	list []*call[M]
	jobs int
}

func (l *calls[M]) push(c *call[M]) { l.list, l.jobs = append(l.list, c), l.jobs+len(c.jobs) }

func (l *calls[M]) pushFront(c *call[M]) {
	l.list, l.jobs = slices.Insert(l.list, 0, c), l.jobs+len(c.jobs)
}

func (l *calls[M]) remove(i int) *call[M] {
	c := l.list[i]
	if i == 0 {
		l.list[0], l.list = nil, l.list[1:]
	} else {
		l.list = slices.Delete(l.list, i, i+1)
	}
	l.jobs -= len(c.jobs)
	return c
}

// waiting counts the jobs that are in calls and have not started.
func (l *line[M]) waiting() int { return l.unclaimed.jobs + l.claiming.jobs + l.cleared.jobs }

// admit puts a leased job in line.
func (r *runner[M]) admit(j *job[M]) {
	// On its last try a message runs alone, in case another has been failing its batches.
	alone := j.suspect || j.Attempt > 1 && j.Attempt >= r.Options.MaxAttempts
	switch {
	case r.Options.KeyRateCount > 0:
		r.keyRates.untimed = append(r.keyRates.untimed, j)
	case r.Options.Batch > 0 && !alone:
		r.line.gathering = append(r.line.gathering, j)
	default:
		r.enter(callOf(j))
	}
}

// enter gives a call its slot.
func (r *runner[M]) enter(c *call[M]) {
	r.active++
	switch o := &r.Options; {
	case r.checked:
		r.line.unclaimed.push(c)
	case o.RateCount+o.KeyRateCount+o.GlobalConcurrency+o.Batch == 0:
		r.start(c) // it has only just been leased, into a free slot
	default:
		r.line.cleared.push(c)
	}
}

// advance moves the line on as far as it can go now.
func (r *runner[M]) advance() {
	if r.stopping() || r.schema.unfit != nil || r.steering.paused.Load() || r.capacity() == 0 {
		r.dismissTimed()
		r.dismiss(0)
		return
	}
	r.timeKeys()
	r.gather()
	r.startCleared()
	r.claim()
	r.reserve()
}

// gather makes batches. One that is not full waits for batch_wait, and for the
// receives of a backlog.
func (r *runner[M]) gather() {
	l := &r.line
	for len(l.gathering) > 0 && r.active < r.capacity() {
		n := min(len(l.gathering), r.Options.Batch)
		if n < r.Options.Batch && (r.spread.Flowing() && r.free() > 0 || !r.due(l.gathering[0].leased.Add(r.Options.BatchWait))) {
			return
		}
		r.enter(&call[M]{jobs: l.gathering[:n:n]})
		l.gathering = l.gathering[n:]
	}
}

func (r *runner[M]) startCleared() {
	cleared := &r.line.cleared
	for len(cleared.list) > 0 {
		c := cleared.list[0]
		stale := r.checked && r.due(c.cleared.Add(claimLife+r.lead()))
		if !stale && (r.started >= r.capacity() || !r.mayStart(len(c.jobs))) {
			return
		}
		cleared.remove(0)
		if r.sift(c, func(j *job[M]) bool { return stale || !r.safe(j) }) {
			r.useStarts(len(c.jobs))
			r.start(c)
		}
	}
}

// safe reports whether a job's lease has time left for it to start, and it is still wanted.
func (r *runner[M]) safe(j *job[M]) bool {
	return !j.lost && !j.cancelled && r.now.Before(r.interruptAt(j.expires))
}

// sift gives back the jobs of a call that release chooses, and reports whether
// any are left. If none are, the call's slot is free.
func (r *runner[M]) sift(c *call[M], release func(*job[M]) bool) bool {
	c.jobs = slices.DeleteFunc(c.jobs, func(j *job[M]) bool {
		if !release(j) {
			return false
		}
		r.settle(j, record.Release)
		return true
	})
	if len(c.jobs) == 0 {
		r.active--
	}
	return len(c.jobs) > 0
}

// dismissCancelled spares cancelled jobs the wait for their batch.
func (r *runner[M]) dismissCancelled() {
	r.line.gathering = slices.DeleteFunc(r.line.gathering, func(j *job[M]) bool {
		if j.cancelled {
			r.settle(j, record.Release)
		}
		return j.cancelled
	})
}

// dismiss gives back the jobs at the end of the line, until only keep are left
// or the rest are being claimed.
func (r *runner[M]) dismiss(keep int) {
	for _, j := range r.line.gathering {
		r.settle(j, record.Release)
	}
	r.line.gathering = nil
	for _, l := range []*calls[M]{&r.line.unclaimed, &r.line.cleared} {
		for len(l.list) > 0 && r.line.waiting() > keep {
			r.sift(l.remove(len(l.list)-1), func(*job[M]) bool { return true })
		}
	}
}
