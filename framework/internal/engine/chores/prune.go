// Package chores does what follows from messages' ends, and what a queue needs
// from time to time. Each option has its chore in a file of its own.
package chores

import (
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

const (
	pruneRows = 5000
	// A prune starts where the last one ended, as a receive does and for the
	// same reason. One in so many starts at the head, for rows that were locked.
	pruneHeadEvery = 20
)

// Retain is the option retain, retain_dead or retain_cancelled, for one shard. It deletes the messages that have been kept for long enough.
type Retain struct {
	prune  statement.Func[statement.Prune, statement.Pruned]
	retain time.Duration
	every  time.Duration
	task   *loop.Task
	from   anchor.Stamp
	rounds int
}

// NewRetain returns the chore. It rests at least so long between rounds.
func NewRetain(route *loop.Route, prune statement.Func[statement.Prune, statement.Pruned], retain, rest time.Duration) *Retain {
	return &Retain{prune: prune, retain: retain, every: max(rest, min(retain/10, 30*time.Second)), task: route.Task(loop.Purpose{Name: "prune", Lane: trip.Slow})}
}

// Turn prunes when that is due.
func (r *Retain) Turn() {
	if !r.task.Ready() {
		return
	}
	if r.rounds == 0 {
		r.from, r.rounds = anchor.Dawn, pruneHeadEvery
	}
	var pruned statement.Pruned
	args := statement.Prune{From: statement.Timestamptz(r.from), Retain: r.retain, Limit: pruneRows}
	r.task.Send([]trip.Step{trip.Call(r.prune, args, &pruned)}, func(_ trip.Report, err error) {
		if err == nil && pruned.Count > 0 {
			r.from = statement.Stamp(pruned.Last)
		}
		if err != nil || pruned.Count < pruneRows {
			r.rounds--
			r.task.After(r.every)
		}
	})
}
