package fetch

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/codec"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/engine/report"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// newerWait is how long a message that needs newer code is left for a worker that has it.
const newerWait = 5 * time.Second

// Permit says whether a queue may be worked.
type Permit interface {
	// Confirm gives a step to follow a lease, and what then says whether its messages may run.
	Confirm() (step trip.Step, confirmed func() bool)
}

// Keys is what has been set for single keys.
type Keys interface {
	// Changes gives what follows a lease, to bring the rest up to date.
	Changes() loop.Cargo
	// Limits is the KeyLimits of a lease.
	Limits() string
	// PutOff gives the outcome of a message whose key is paused.
	PutOff(key int64) (o outcome.Outcome, paused bool)
}

type noKeys struct{}

func (noKeys) Changes() loop.Cargo                  { return loop.Cargo{} }
func (noKeys) Limits() string                       { return "{}" }
func (noKeys) PutOff(int64) (outcome.Outcome, bool) { return outcome.Outcome{}, false }

// Intake enters the rows of a lease in the ledger, and passes on those that can run.
type Intake struct {
	Loop   *loop.Loop
	Ledger *ledger.Ledger
	Permit Permit
	Budget *trip.Budget
	Tally  *report.Tally
	Admit  func(*ledger.Message)
	Keys   Keys // nil unless the queue has a key

	Lease       time.Duration
	Policy      outcome.Policy
	ExpireAfter time.Duration // zero for never
	PerKey      int           // zero for no limit
}

func (in *Intake) keys() Keys {
	if in.Keys == nil {
		return noKeys{}
	}
	return in.Keys
}

// NewToken draws the token of a lease.
func NewToken(l *loop.Loop) int64 { return 1 + l.Rand.Int64N(math.MaxInt64) }

// arguments are for a lease from a span of each level, the first at level.
func (in *Intake) arguments(limit int, spans ...anchor.Span) statement.Lease {
	args := statement.Lease{PerKey: int32(in.PerKey), KeyLimits: "{}", Limit: int32(limit), Reach: int32(limit), Lease: in.Lease, MaxAttempts: int32(in.Policy.MaxAttempts)}
	for level, span := range spans {
		args.Add(statement.SpanOf(level, span))
	}
	return args
}

func (in *Intake) ask(limit int, spans ...anchor.Span) statement.Lease {
	args := in.arguments(limit, spans...)
	args.Token, args.KeyLimits = NewToken(in.Loop), in.keys().Limits()
	return args
}

// take takes in a lease that has committed, and counts the rows that it parked.
func (in *Intake) take(s *Shard, got *receipt, permitted bool) (parked int) {
	for i, size := range got.meter.Sizes {
		got.rows[i].Row.Bytes = size
	}
	slices.SortFunc(got.rows, func(a, b Row) int {
		return cmp.Or(cmp.Compare(a.Row.Level, b.Row.Level), a.Position().Compare(b.Position()))
	})
	if len(got.rows) == 0 {
		in.Tally.EmptyReceives++
	}
	now, clock := in.Loop.Now(), got.report.Snapshot.Clock
	lease := ledger.Lease{Token: got.args.Token, Began: now, Expires: got.report.Sent.Add(in.Lease), Suspect: got.args.Suspects}
	late := len(got.rows) > 0 && !now.Before(in.Ledger.GiveUpAt(lease.Expires))
	if late {
		in.Loop.Log.Warn("qgen: a receive took most of the lease; its messages go back", "took", now.Sub(got.report.Sent), "lease", in.Lease)
	}
	got.kept = permitted && !late

	for _, row := range got.rows {
		m := row.Message
		// A late lease may have lapsed, and a later one have taken the message. If not, a sweep gives it back.
		if row.Parked || late && in.Ledger.Find(m.ID) != nil {
			if in.Budget.Free(m.Row.Bytes); row.Parked {
				parked++
			} else {
				s.disown(lease.Token)
			}
			continue
		}
		m.Lease, m.Row.Shard, m.Row.Place.Valid = lease, s.Route.Number, s.store.Places
		if row.Unfit != nil {
			m.Body = nil // a part of it could be taken for the whole
		}
		due := m.Row.Due
		if row.Drawn.Nth > 0 {
			due, m.DueAt = row.Drawn.WasDue, statement.Timestamptz(row.Drawn.WasDue).Time
		}
		in.Ledger.Add(m)
		if got.held++; !got.kept {
			in.Ledger.Settle(m, outcome.Release)
		} else if o, paused := in.keys().PutOff(m.Row.Key); paused {
			in.Ledger.Settle(m, o)
		} else if o, refused := in.refuse(row, clock); refused {
			m.Log(in.Loop.Lasting, in.Loop.Log, o)
			in.Ledger.Settle(m, o)
		} else {
			in.Tally.Waited(clock.Sub(due))
			in.Admit(m)
		}
	}
	return parked
}

// refuse gives the outcome of a message that must not reach its handler.
func (in *Intake) refuse(row Row, clock anchor.Stamp) (outcome.Outcome, bool) {
	allowed := in.Policy.MaxAttempts
	if row.Lapses == 1 {
		allowed++ // one lost worker may be another message's doing, and never ends this one
	}
	switch {
	case row.Attempt > allowed:
		return outcome.Retire("no attempts left"), true
	case in.ExpireAfter > 0 && clock.Sub(row.Enqueued) >= in.ExpireAfter:
		return outcome.Retire(fmt.Sprintf("expired: not done within %s", in.ExpireAfter)), true
	case row.Unfit == nil:
		return outcome.Outcome{}, false
	case errors.Is(row.Unfit, codec.ErrNewer):
		return outcome.Outcome{State: outcome.Queued, Delay: newerWait, Refund: true, Error: "waiting for a newer worker: " + outcome.Text(row.Unfit)}, true
	}
	// Retried like any failure, since a deploy or an UPDATE can mend it.
	return row.Judge(in.Policy.Unstarted(), fmt.Errorf("the row does not fit its Go type: %w", row.Unfit), false), true
}
