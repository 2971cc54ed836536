package engine

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/limit"
	"github.com/qgen-go/qgen/framework/internal/record"
	"github.com/qgen-go/qgen/framework/internal/sieve"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/gen"
)

const (
	// claimParts is how many claims can share a group, and so be in flight at once.
	claimParts = 4
	// claimTries is how often a job's row may be found locked before it is given back.
	claimTries = 10
)

type claimState struct {
	retryAt  time.Time
	failures int
	most     halving
}

// claim makes the last check on the calls that are about to start.
func (r *runner[M]) claim() {
	l := &r.line
	for len(l.unclaimed.list) > 0 && r.due(r.claims.retryAt) {
		group := r.nextGroup()
		if len(group) == 0 {
			return
		}
		var asked []*job[M]
		for _, c := range group {
			for _, j := range c.jobs {
				if !j.claimed && !j.lost && (r.claims.most == 0 || len(asked) < int(r.claims.most)) {
					asked = append(asked, j)
				}
			}
		}
		parts, gone := byShard(asked), map[*job[M]]bool{}
		if len(parts) == 0 {
			r.regroup(group, gone)
			r.wake = r.now
		}
		for s, jobs := range parts {
			s.claimPart(jobs, func(left map[*job[M]]bool) {
				maps.Copy(gone, left)
				if delete(parts, s); len(parts) == 0 {
					r.regroup(group, gone)
				}
			})
		}
	}
}

// claimPart claims jobs, and then tells which of them have left the line.
func (r *shard[M]) claimPart(asked []*job[M], then func(gone map[*job[M]]bool)) {
	var fence statement.Fence
	for _, j := range asked {
		fence.Add(j.ID, j.token)
		j.place.Valid = j.place.Valid && r.Options.Delivery != AtMostOnce
	}
	var refused []statement.Unclaimed
	r.send(r.lasting, claiming, r.claimSteps(fence, &refused), func(report trip.Report, err error) {
		switch {
		case err == nil:
			r.latency.Observe(report.Received.Sub(report.Sent))
			then(r.claimed(asked, refused))
		case r.stalled || r.ailing && trip.Outage(err): // to try these again would hold up the other shards'
			gone := map[*job[M]]bool{}
			for _, j := range asked {
				gone[j] = true
				r.settle(j, record.Release)
			}
			then(gone)
		default:
			then(r.claimFailed(asked, err))
		}
	})
}

func (r *shard[M]) claimSteps(fence statement.Fence, refused *[]statement.Unclaimed) []trip.Step {
	open := func(ctx context.Context, db statement.DB) error { return gen.New(db).OpenClaim(ctx) }
	return []trip.Step{open, trip.Call(r.Statements.Claim, fence, refused)}
}

// nextGroup moves the calls that it is time to claim from unclaimed to claiming.
func (r *runner[M]) nextGroup() []*call[M] {
	l := &r.line
	ahead, jobs, n := l.cleared.jobs+l.claiming.jobs, 0, 0
	slots := r.capacity() - r.started - len(l.cleared.list) - len(l.claiming.list)
	unstarted := ahead + int(r.launching.Load())
	room := min(r.ClaimGroup-unstarted, r.claims.most.of(r.ClaimGroup))
	if unstarted > 0 && (room < r.ClaimGroup/claimParts || r.claims.most > 0) {
		return nil
	}
	for _, c := range l.unclaimed.list {
		if n >= slots || jobs+len(c.jobs) > room && unstarted+jobs > 0 || !r.startsSoon(ahead+jobs, len(c.jobs), n > 0) {
			break
		}
		jobs, n = jobs+len(c.jobs), n+1
	}
	// Without a rate to space them out, small groups wait for the claim in flight, and grow.
	if r.rate == nil && l.claiming.jobs > 0 && jobs < r.ClaimGroup/claimParts {
		return nil
	}
	group := make([]*call[M], n)
	for i := range group {
		group[i] = l.unclaimed.remove(0)
		l.claiming.push(group[i])
	}
	return group
}

// startsSoon reports whether n jobs that follow so many others have to be claimed
// now for their start time. Those that join a group can have a little longer to go.
func (r *runner[M]) startsSoon(ahead, n int, joining bool) bool {
	if r.rate == nil {
		return true
	}
	start, ok := r.rate.Start(ahead, n)
	at := start.Add(-r.claimLead())
	if joining {
		return ok && at.Before(r.now.Add(limit.Spacing/2))
	}
	return ok && r.due(at)
}

// claimed takes in a claim, and returns the jobs that have left the line.
func (r *runner[M]) claimed(asked []*job[M], refused []statement.Unclaimed) map[*job[M]]bool {
	s := &r.claims
	s.failures = 0
	s.most.passed(r.ClaimGroup)
	byID := map[int64]statement.Unclaimed{}
	for _, row := range refused {
		byID[row.ID] = row
	}
	gone := map[*job[M]]bool{}
	for _, j := range asked {
		row, missed := byID[j.ID]
		switch j.claimTries++; {
		case !missed:
			j.claimed = true
		case row.Cancelled:
			gone[j] = true
			r.finishedElsewhere(j)
		case row.Busy && j.claimTries < claimTries:
			s.retryAt = r.now.Add(busyWait.Min)
		default:
			gone[j] = true
			r.settle(j, record.Release)
		}
	}
	return gone
}

// claimFailed takes in a claim that failed. One that is in doubt can be made
// again: it finds the same tokens, and no handler has started.
func (r *runner[M]) claimFailed(asked []*job[M], err error) map[*job[M]]bool {
	s := &r.claims
	// An error that keeps coming may be a row's fault too.
	rowsFault := sieve.Refusal(err)
	r.doubtSchema(err)
	if !rowsFault {
		s.failures++
		s.retryAt = r.now.Add(backoff.Outage.After(s.failures))
	}
	if !rowsFault && (s.failures < 3 || trip.Outage(err) || r.schema.doubtful) {
		for _, j := range asked {
			j.inDoubt = j.inDoubt || trip.InDoubt(err) && r.Options.Delivery != AtMostOnce
		}
		return nil
	}
	if s.most.failed(len(asked)); len(asked) != 1 {
		return nil
	}
	j := asked[0]
	if pgErr, ok := errors.AsType[*pgconn.PgError](err); ok && rowsFault && r.policy.FollowsUp && pgErr.TableName == r.Options.OnFinish {
		r.settle(j, record.Outcome{State: record.Cancelled, Refund: true}) // only its condition gives it a follow-up here
		return map[*job[M]]bool{j: true}
	}
	if err = fmt.Errorf("its claim failed: %w", err); !rowsFault {
		err = &record.Request{Kind: record.Snooze, Delay: r.Options.Lease, Err: err}
	}
	outcome := r.unstarted(j, err)
	r.logOutcome(j, outcome)
	r.settle(j, outcome)
	return map[*job[M]]bool{j: true}
}

// regroup puts the calls of a claim back in line, without the jobs that are gone.
func (r *runner[M]) regroup(group []*call[M], gone map[*job[M]]bool) {
	l := &r.line
	var again []*call[M]
	for _, c := range group {
		l.claiming.remove(slices.Index(l.claiming.list, c))
		c.jobs = slices.DeleteFunc(c.jobs, func(j *job[M]) bool { return gone[j] })
		switch {
		case !r.sift(c, func(j *job[M]) bool { return !r.safe(j) }):
		case slices.ContainsFunc(c.jobs, func(j *job[M]) bool { return !j.claimed }):
			again = append(again, c)
		default:
			c.cleared = r.now
			l.cleared.push(c)
		}
	}
	for _, c := range slices.Backward(again) {
		l.unclaimed.pushFront(c)
	}
}
