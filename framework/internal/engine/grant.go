package engine

import (
	"context"
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/limit"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/gen"
)

const (
	// A grant is renewed at least this often, which is how other workers are noticed.
	grantEvery = time.Second
	// grantSettling takes its place while slots are changing hands.
	grantSettling = 200 * time.Millisecond
)

// grantState is this worker's part of the queue's global concurrency. Until it
// expires, the database's row is never below the handlers that are running or
// that allowed lets start: allowed drops before a write, and rises after one.
type grantState struct {
	worker   int64
	allowed  int
	share    int // what it should come to
	expires  time.Time
	at       time.Time // of the next renewal
	inFlight bool
	failures int
	left     bool
}

// ownCapacity is how many calls this worker could have, were it alone.
func (r *runner[M]) ownCapacity() int {
	if r.Options.Delivery != Transactional {
		return r.Options.Concurrency
	}
	// More than there are connections only wait. A few do, so that receives
	// carry several, unless waiting would spoil a claim or a limit.
	conns := r.worker.txConns
	if !r.punctual() && r.Options.GlobalConcurrency == 0 {
		conns *= 3
	}
	return min(r.Options.Concurrency, conns)
}

// capacity is how many calls this worker may have now.
func (r *runner[M]) capacity() int {
	if r.Options.GlobalConcurrency > 0 {
		return r.grants.allowed
	}
	return r.ownCapacity()
}

// grant keeps this worker's grant, and moves it towards its share.
func (r *runner[M]) grant() {
	s := &r.grants
	if r.Options.GlobalConcurrency == 0 || s.left {
		return
	}
	if !s.expires.IsZero() && r.due(r.interruptAt(s.expires)) {
		r.loseGrant()
	}
	if s.inFlight || !r.due(s.at) {
		return
	}
	wanted := r.ownCapacity()
	if r.stopping() || r.schema.unfit != nil {
		wanted = 0
	}
	s.share = min(s.share, wanted)
	s.allowed, s.inFlight = min(s.allowed, s.share), true
	var rows []gen.GrantSlotsRow
	r.send(r.lasting, granting, r.grantSteps(max(s.share, r.started), wanted, &rows), func(report trip.Report, err error) {
		if s.inFlight = false; err != nil {
			r.doubtSchema(err)
			s.failures++
			s.at = r.now.Add(backoff.Outage.After(s.failures))
			return
		}
		s.failures = 0
		r.granted(rows, report.Sent)
	})
}

func (r *runner[M]) grantSteps(ask, wanted int, rows *[]gen.GrantSlotsRow) []trip.Step {
	args := gen.GrantSlotsParams{
		Namespace: r.worker.Namespace, Name: r.Name, Worker: r.grants.worker, Lifetime: r.Options.Lease,
		Total: int32(r.Options.GlobalConcurrency), Ask: int32(ask), Wanted: int32(wanted),
	}
	return []trip.Step{
		r.lockSlots,
		func(ctx context.Context, db statement.DB) (err error) {
			*rows, err = gen.New(db).GrantSlots(ctx, args)
			return err
		},
	}
}

func (r *runner[M]) lockSlots(ctx context.Context, db statement.DB) error {
	return gen.New(db).LockSlots(ctx, gen.LockSlotsParams{Namespace: r.worker.Namespace, Name: r.Name})
}

func (r *runner[M]) granted(rows []gen.GrantSlotsRow, sent time.Time) {
	s := &r.grants
	granted, claimants := 0, make([]limit.Claimant, len(rows))
	for i, row := range rows {
		if claimants[i] = (limit.Claimant{Worker: row.Worker, Wanted: int(row.Wanted)}); row.Worker == s.worker {
			granted = int(row.Granted)
		}
	}
	share, wait := limit.Share(r.Options.GlobalConcurrency, s.worker, claimants), min(grantEvery, r.Options.Lease/4)
	if share != s.share {
		wait = 0
	} else if share != granted {
		wait = min(wait, grantSettling)
	}
	s.share, s.allowed, s.expires, s.at = share, min(share, granted), sent.Add(r.Options.Lease), r.now.Add(wait)
}

// loseGrant stops the handlers before other workers can take their slots.
func (r *runner[M]) loseGrant() {
	r.grants.allowed, r.grants.expires = 0, time.Time{}
	if r.interruptAll() > 0 {
		r.log.Warn("qgen: cannot keep the grant of global concurrency; cancelling the handlers")
	}
}

// leaveGrant frees this worker's share at once, and reports whether that has been tried.
func (r *runner[M]) leaveGrant() (tried bool) {
	if r.Options.GlobalConcurrency == 0 || r.grants.left {
		return true
	}
	r.grants.left = true
	args := gen.LeaveSlotsParams{Namespace: r.worker.Namespace, Name: r.Name, Worker: r.grants.worker}
	leave := func(ctx context.Context, db statement.DB) error { return gen.New(db).LeaveSlots(ctx, args) }
	r.send(r.lasting, granting, []trip.Step{leave}, func(trip.Report, error) {}) // otherwise it expires
	return false
}
