package engine

import (
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/record"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// outcomes is one write, sorted by the statement that takes each, and their results.
type outcomes[M any] struct {
	jobs []*job[M]

	placed   statement.Finish
	finished []int64

	done       statement.Complete
	missedDone []statement.Miss

	other       statement.Record
	missedOther []statement.Miss

	unfollowed       statement.Record
	missedUnfollowed []statement.Miss

	freed    []int64 // the keys to promote, besides the jobs'
	promoted int64
}

func newOutcomes[M any](jobs []*job[M], expireAfter time.Duration) *outcomes[M] {
	o := &outcomes[M]{jobs: jobs, other: statement.Record{ExpireAfter: expireAfter}, unfollowed: statement.Record{ExpireAfter: expireAfter, Unfollowed: true}}
	o.placed.IDs, o.placed.Tokens = make([]int64, 0, len(jobs)), make([]int64, 0, len(jobs))
	o.placed.Places = make([]pgtype.TID, 0, len(jobs))
	for _, j := range jobs {
		switch other := &o.other; {
		case j.outcome.State != record.Done:
			if j.outcome.Unfollowed {
				other = &o.unfollowed
			}
			other.Returns = append(other.Returns, j.returned)
			other.Add(j.ID, j.token)
			other.States = append(other.States, string(j.outcome.State))
			other.Delays = append(other.Delays, j.outcome.Delay)
			other.Refunds = append(other.Refunds, j.outcome.Refund)
			other.Errors = append(other.Errors, j.outcome.Error)
			other.Deferrals = append(other.Deferrals, j.outcome.Deferral)
		case j.place.Valid:
			o.placed.Add(j.ID, j.token)
			o.placed.Places = append(o.placed.Places, j.place)
		default:
			o.done.Add(j.ID, j.token)
			o.done.Results = append(o.done.Results, j.Result)
		}
	}
	return o
}

func (o *outcomes[M]) steps(statements *statement.Worker[M]) (steps []trip.Step) {
	if len(o.placed.IDs) > 0 {
		steps = append(steps, trip.Call(statements.Finish, o.placed, &o.finished))
	}
	if len(o.done.IDs) > 0 {
		steps = append(steps, trip.Call(statements.Complete, o.done, &o.missedDone))
	}
	if len(o.other.IDs) > 0 {
		steps = append(steps, trip.Call(statements.Record, o.other, &o.missedOther))
	}
	if len(o.unfollowed.IDs) > 0 {
		steps = append(steps, trip.Call(statements.Record, o.unfollowed, &o.missedUnfollowed))
	}
	return steps
}

// misses says of each message that was not written whether to try it again.
// One that was not at its place always is, by its id.
func (o *outcomes[M]) misses() map[int64]bool {
	busy := busyByID(o.missedDone, o.missedOther, o.missedUnfollowed)
	if len(o.finished) < len(o.placed.IDs) {
		finished := make(map[int64]bool, len(o.finished))
		for _, id := range o.finished {
			finished[id] = true
		}
		for _, id := range o.placed.IDs {
			if !finished[id] {
				busy[id] = true
			}
		}
	}
	return busy
}
