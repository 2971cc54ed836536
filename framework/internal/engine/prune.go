package engine

import (
	"time"

	"github.com/qgen-go/qgen/framework/internal/anchor"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

const (
	pruneRows = 5000
	// A prune starts where the last one ended, as a receive does and for the
	// same reason. One in so many starts at the head, for rows that were locked.
	pruneHeadEvery = 20
)

type pruneState struct {
	at       time.Time
	inFlight bool
	from     anchor.Stamp
	rounds   int
}

// prune deletes the done messages that have been retained for long enough.
func (r *shard[M]) prune() {
	s := &r.prunes
	if r.Options.Retain == 0 || s.inFlight || !r.due(s.at) {
		return
	}
	if s.rounds == 0 {
		s.from, s.rounds = anchor.Dawn, pruneHeadEvery
	}
	s.inFlight = true
	var pruned statement.Pruned
	args := statement.Prune{From: statement.Timestamptz(s.from), Retain: r.Options.Retain, Limit: pruneRows}
	r.send(r.running, pruning, []trip.Step{trip.Call(r.Statements.Prune, args, &pruned)}, func(_ trip.Report, err error) {
		s.inFlight = false
		if err == nil && pruned.Count > 0 {
			s.from = statement.Stamp(pruned.Last)
		}
		if err != nil || pruned.Count < pruneRows {
			s.rounds--
			s.at = r.now.Add(max(r.slowness*time.Second, min(r.Options.Retain/10, 30*time.Second)))
		}
	})
}
