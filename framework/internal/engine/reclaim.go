package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/anchor"
	"github.com/qgen-go/qgen/framework/internal/record"
	"github.com/qgen-go/qgen/framework/internal/sieve"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/gen"
)

const (
	// outageGrace is how long after an outage a worker reclaims nothing. Every
	// worker's leases lapse in a long one, and they have outcomes waiting to be stored.
	outageGrace = 3 * time.Second
	lapseText   = "the lease lapsed: its worker died, stalled or lost the database"
)

type lapse struct {
	anchor.Live
	level int
}

type reclaimState struct {
	sieve    sieve.Sieve[lapse]
	asked    map[int64]bool // by id: in the sieve or in flight
	inFlight bool
}

// reclaim frees messages whose leases have lapsed, where they stand in the queue.
func (r *shard[M]) reclaim(level int, lapsed []anchor.Live) {
	s := &r.reclaims
	if len(lapsed) == 0 || r.stopping() || r.now.Sub(r.outage) < outageGrace {
		return
	}
	if s.asked == nil {
		s.asked = map[int64]bool{}
	}
	var batch []lapse
	for _, row := range lapsed {
		if own := r.held.byID[row.ID]; !s.asked[row.ID] && (own == nil || own.token != row.Token) {
			batch, s.asked[row.ID] = append(batch, lapse{row, level}), true
		}
	}
	s.sieve.Add(batch...)
	r.reclaimNext()
}

func (r *shard[M]) reclaimNext() {
	s := &r.reclaims
	if s.inFlight || s.sieve.Len() == 0 || r.stopping() {
		return
	}
	s.inFlight = true
	batch := s.sieve.Next()
	var fence statement.Fence
	for _, row := range batch {
		fence.Add(row.ID, row.Token)
	}
	var missed []statement.Miss
	var states []statement.Standing
	steps := r.followingUp(trip.Call(r.Statements.Reclaim, fence, &missed), trip.Call(r.table.States, fence.IDs, &states))
	r.send(r.lasting, reclaiming, steps, func(_ trip.Report, err error) {
		defer r.reclaimNext()
		if s.inFlight = false; err == nil {
			r.reclaimed(batch, missed, states)
		} else if verdict := s.sieve.Failed(batch, err); verdict == sieve.Halved {
			return
		} else if verdict == sieve.Refused && r.held.byID[batch[0].ID] == nil {
			// It has to end, and its outcome can take a form that the database accepts.
			outcome := record.Outcome{State: record.Queued, Error: lapseText}
			if r.policy.AtMostOnce {
				outcome.State = record.Unknown
			}
			r.adopt(batch[0].level, batch[0].Live, outcome)
		}
		for _, row := range batch {
			delete(s.asked, row.ID) // the next sweep finds it if it is left
		}
	})
}

func (r *shard[M]) reclaimed(batch []lapse, missed []statement.Miss, states []statement.Standing) {
	misses, now := busyByID(missed), map[int64]record.State{}
	for _, row := range states {
		now[row.ID] = record.State(row.State)
	}
	var silent, marks []int64
	for _, row := range batch {
		if _, miss := misses[row.ID]; miss {
			continue
		}
		// A lease with no end was handed back, by a worker whose message was both replaced and cancelled.
		if row.LeasedUntil != anchor.Dawn {
			silent, marks = append(silent, row.ID), append(marks, int64(mark(row.ID, row.Token)))
		}
		switch now[row.ID] {
		case record.Queued:
			r.planner.Recover(row.level, anchor.Span{From: row.Position, Until: row.Due})
			r.sweeps.Continue(r.now) // in case it is now a suspect
			continue
		case record.Unknown:
			r.tally.Failed++
			r.log.Error("qgen: message is unknown", "id", row.ID, "error", lapseText)
		}
		r.ended(new(job[M]))
	}
	if len(silent) == 0 {
		return
	}
	r.log.Warn("qgen: took back messages whose worker went silent", "messages", len(silent), "ids", listIDs(silent))
	if r.Options.Delivery == Transactional {
		r.runner.send(r.running, ending, []trip.Step{func(ctx context.Context, db statement.DB) error {
			_, err := gen.New(db).EndMarkedTransactions(ctx, gen.EndMarkedTransactionsParams{Marks: marks})
			return err
		}}, func(trip.Report, error) {})
	}
}

// adopt gives an outcome to a message that has a token, and that this worker has not read.
func (r *shard[M]) adopt(level int, row anchor.Live, outcome record.Outcome) {
	j := &job[M]{Message: Message[M]{ID: row.ID}, shard: r, level: level, due: row.Due, token: row.Token, lost: true, inDoubt: true}
	r.held.add(j)
	r.settle(j, outcome)
}

func listIDs(ids []int64) string {
	const named = 20
	slices.Sort(ids)
	list := fmt.Sprint(ids[:min(named, len(ids))])
	if len(ids) > named {
		list += fmt.Sprintf(" and %d more", len(ids)-named)
	}
	return list
}

// endStalls ends the trips of frozen workers, whenever a queue has met what could be their locks.
func (s *shared) endStalls(ctx context.Context) {
	var kind trip.Kind
	for failed := false; ; {
		select {
		case <-s.stalls:
		case <-ctx.Done():
			return
		}
		var ended []int32
		_, err := s.conns.Run(ctx, &kind, func(ctx context.Context, db statement.DB) (err error) {
			ended, err = gen.New(db).EndStalledTrips(ctx)
			return err
		})
		if err == nil && len(ended) > 0 {
			s.Log.Warn("qgen: ended the sessions of a worker that stalled while it held locks", "pids", ended)
		} else if err != nil && !failed && !trip.Outage(err) {
			failed = true
			s.Log.Warn("qgen: cannot end the sessions of workers that stall; `qgen doctor` names them", "error", err)
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}
