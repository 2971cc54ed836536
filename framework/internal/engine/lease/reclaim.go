package lease

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/sieve"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

const (
	// outageGrace is how long after an outage a worker reclaims nothing. Every
	// worker's leases lapse in a long one, and they have outcomes waiting to be stored.
	outageGrace = 3 * time.Second
)

// ReclaimSettings are what it takes to end the lapsed leases of one shard.
type ReclaimSettings struct {
	Shard      *fetch.Shard
	Ledger     *ledger.Ledger
	AtMostOnce bool
	// Before comes first in each trip.
	Before  []trip.Step
	Reclaim statement.Func[statement.Fence, []statement.Miss]
	States  statement.Func[[]int64, []statement.Standing]
	// EndTransactions ends those of the given attempts. It is nil unless handlers have transactions.
	EndTransactions func(statement.Fence) trip.Step
}

// Reclaimer frees messages whose leases have lapsed, where they stand in the queue.
type Reclaimer struct {
	ReclaimSettings
	loop         *loop.Loop
	task, ending *loop.Task
	sieve        sieve.Sieve[place]
	asked        map[int64]bool // by id: in the sieve or in flight
}

// NewReclaimer returns the reclaimer of a shard.
func NewReclaimer(s ReclaimSettings) *Reclaimer {
	route := s.Shard.Route
	return &Reclaimer{
		ReclaimSettings: s, loop: route.Loop(), asked: map[int64]bool{},
		task:   route.Task(loop.Purpose{Name: "reclaim", Lane: trip.Prompt, Lasting: true}),
		ending: route.Loop().Task(loop.Purpose{Name: "ending the transaction of a silent worker"}),
	}
}

func (r *Reclaimer) add(level int, lapsed []anchor.Live) {
	if r.Shard.Route.SinceOutage() < outageGrace {
		return
	}
	var batch []place
	for _, row := range lapsed {
		if own := r.Ledger.Find(row.ID); !r.asked[row.ID] && (own == nil || own.Lease.Token != row.Token) {
			batch, r.asked[row.ID] = append(batch, place{row, level}), true
		}
	}
	r.sieve.Add(batch...)
}

// Turn ends the leases that sweeps have found.
func (r *Reclaimer) Turn() {
	if r.sieve.Len() == 0 || !r.task.Ready() {
		return
	}
	batch := r.sieve.Next()
	var fence statement.Fence
	for _, row := range batch {
		fence.Add(row.ID, row.Token)
	}
	var missed []statement.Miss
	var states []statement.Standing
	steps := append(slices.Clone(r.Before), trip.Call(r.Reclaim, fence, &missed), trip.Call(r.States, fence.IDs, &states))
	r.task.Send(steps, func(_ trip.Report, err error) {
		if err == nil {
			r.reclaimed(batch, missed, states)
		} else if !trip.SchemaFault(err) && r.failed(batch, err) {
			return
		}
		for _, row := range batch {
			delete(r.asked, row.ID) // the next sweep finds it if it is left
		}
	})
}

// failed reports whether the batch is to be tried again, in halves.
func (r *Reclaimer) failed(batch []place, err error) (halved bool) {
	verdict := r.sieve.Failed(batch, err)
	if sieve.Refusal(err) {
		r.task.After(0)
	}
	if verdict == sieve.Refused && r.Ledger.Find(batch[0].ID) == nil {
		// It has to end, and as an outcome that can take a form which the database accepts.
		o := outcome.Outcome{State: outcome.Queued, Error: outcome.ErrLeaseLost.Error()}
		if r.AtMostOnce {
			o.State = outcome.Unknown
		}
		r.adopt(batch[0], o).Account.Err = outcome.ErrLeaseLost
	}
	return verdict == sieve.Halved
}

func (r *Reclaimer) row(p place) ledger.Row {
	return ledger.Row{Shard: r.Shard.Route.Number, Level: p.level, Due: p.Due}
}

func (r *Reclaimer) adopt(p place, o outcome.Outcome) *ledger.Message {
	return r.Ledger.Adopt(p.ID, r.row(p), p.Token, o)
}

func (r *Reclaimer) reclaimed(batch []place, missed []statement.Miss, states []statement.Standing) {
	misses, left := statement.BusyByID(missed), statement.StandingByID(states)
	var silent statement.Fence
	for _, row := range batch {
		if _, miss := misses[row.ID]; miss {
			continue
		}
		standing := left[row.ID]
		m := &ledger.Message{
			Job: ledger.Job{ID: row.ID}, Row: r.row(row), Outcome: outcome.Outcome{State: outcome.State(standing.State)}, Account: ledger.Account{Row: &standing},
		}
		// A lease with no end was handed back, by a worker whose message was both replaced and cancelled.
		if row.LeasedUntil != anchor.Dawn {
			silent.Add(row.ID, row.Token)
			m.Account.Err = outcome.ErrLeaseLost
		}
		if !m.Ends() {
			r.Ledger.Tell(m, ledger.Lost)
			r.Shard.Planner.Recover(row.level, anchor.Span{From: row.Position, Until: row.Due})
			r.Shard.Sweeps.Continue(r.loop.Now()) // in case it is now a suspect
			continue
		}
		if m.Outcome.State == outcome.Unknown {
			r.loop.Log.Error("qgen: message is unknown", "id", row.ID, "error", outcome.ErrLeaseLost)
		}
		r.Ledger.Tell(m, ledger.StoredApart)
	}
	if len(silent.IDs) == 0 {
		return
	}
	if r.EndTransactions != nil {
		r.ending.Send([]trip.Step{r.EndTransactions(silent)}, func(trip.Report, error) {})
	}
	r.loop.Log.Warn("qgen: took back messages whose worker went silent", "messages", len(silent.IDs), "ids", ledger.ListIDs(slices.Clone(silent.IDs)))
}
