// Package lease keeps a worker's own leases, and takes back those of workers that have gone silent.
package lease

import (
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/backoff"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// Leases are looked at ten times in their length, and renewed once three tenths have passed.
const (
	ticks      = 10
	renewAfter = 3
	// overdueAfter is when a sweep takes it that nobody is renewing a lease.
	overdueAfter = renewAfter + 2
)

// CargoBytes is how much can travel with a renewal, which nothing must make late.
const CargoBytes = 2 << 20

// RenewStore is the statements for the leases in one shard.
type RenewStore struct {
	Route *loop.Route
	Renew statement.Func[statement.Renew, []statement.Miss]
	// Cancelling picks the messages that an operator has cancelled.
	Cancelling statement.Func[[]int64, []int64]
	// Checkpoints, unless it is nil, gives what travels with a renewal.
	Checkpoints func([]*ledger.Message) loop.Cargo
}

// Renewer keeps the leases of the messages that are held, for as long as they are:
// also that of a handler that ignores its context, which must not run twice.
type Renewer struct {
	loop      *loop.Loop
	ledger    *ledger.Ledger
	lease     time.Duration
	cancelled func() // called once some messages are
	shards    []*renewals
	at        time.Time
}

type renewals struct {
	RenewStore
	renew, look *loop.Task
	misses      int // renewals in a row that left a lease unrenewed
}

// NewRenewer returns the renewer of a queue.
func NewRenewer(l *loop.Loop, held *ledger.Ledger, lease time.Duration, stores []RenewStore, cancelled func()) *Renewer {
	r := &Renewer{loop: l, ledger: held, lease: lease, cancelled: cancelled}
	for _, s := range stores {
		r.shards = append(r.shards, &renewals{
			RenewStore: s,
			renew:      s.Route.Task(loop.Purpose{Name: "renew", Lane: trip.Urgent, Lasting: true}),
			look:       s.Route.Task(loop.Purpose{Name: "looking for cancellations"}),
		})
	}
	return r
}

// Turn renews the leases that are due, and stops the handlers of those that are about to lapse.
func (r *Renewer) Turn() {
	if len(r.ledger.All()) == 0 || !r.loop.Due(r.at) {
		return
	}
	now, tick := r.loop.Now(), r.lease/ticks
	r.at = now.Add(tick)
	due := make([][]*ledger.Message, len(r.shards))
	for _, m := range r.ledger.All() {
		if m.Lease.Lost || m.Locked() || m.Lease.Expires.Sub(now) > r.lease-renewAfter*tick {
			continue
		}
		if at := r.ledger.GiveUpAt(m.Lease.Expires); at.After(now) {
			r.noLaterThan(at)
		} else {
			r.giveUp(m)
		}
		due[m.Row.Shard], m.Row.Place.Valid = append(due[m.Row.Shard], m), false
	}
	r.loop.Due(r.at)
	for i, s := range r.shards {
		if len(due[i]) > 0 && !s.renew.Busy() {
			r.extend(s, due[i])
		}
	}
}

func (r *Renewer) noLaterThan(at time.Time) {
	if at.Before(r.at) {
		r.at = at
	}
}

func (r *Renewer) extend(s *renewals, due []*ledger.Message) {
	args := statement.Renew{Fence: ledger.Fence(due), Lease: r.lease}
	var missed []statement.Miss
	var cancelled []int64
	var cargo loop.Cargo
	if s.Checkpoints != nil && s.misses == 0 {
		cargo = s.Checkpoints(due)
	}
	s.renew.Send(append(cargo.Steps, trip.Call(s.Renew, args, &missed), trip.Call(s.Cancelling, args.IDs, &cancelled)), func(report trip.Report, err error) {
		if cargo.Arrived(err); err == nil {
			r.cancel(due, cancelled)
		}
		if s.misses++; err == nil && r.renewed(due, missed, report.Sent) {
			s.misses = 0
		} else {
			r.noLaterThan(r.loop.Now().Add(backoff.Outage.With(s.misses, r.loop.Rand.Uint64())))
		}
	})
}

// renewed takes in a renewal, and reports whether no row was busy.
func (r *Renewer) renewed(due []*ledger.Message, missed []statement.Miss, sent time.Time) (all bool) {
	all = true
	misses := statement.BusyByID(missed)
	for _, m := range due {
		switch busy, miss := misses[m.ID]; {
		case !miss:
			m.Lease.Expires = sent.Add(r.lease)
		case busy:
			all = false
		default:
			m.Lease.Lost = true
			r.giveUp(m)
		}
	}
	return all
}

func (r *Renewer) giveUp(m *ledger.Message) {
	if !m.Locked() && m.Interrupt() {
		r.loop.Log.Warn("qgen: cannot keep the lease; cancelling the handler", "id", m.ID, "attempt", m.Attempt)
	}
}

// LookForCancellations asks now which messages an operator has cancelled. Otherwise their next renewal does.
func (r *Renewer) LookForCancellations() {
	held := make([][]*ledger.Message, len(r.shards))
	for _, m := range r.ledger.All() {
		held[m.Row.Shard] = append(held[m.Row.Shard], m)
	}
	for i, s := range r.shards {
		if len(held[i]) == 0 || s.Route.Failing() {
			continue
		}
		var cancelled []int64
		s.look.Send([]trip.Step{trip.Call(s.Cancelling, ledger.Fence(held[i]).IDs, &cancelled)}, func(_ trip.Report, err error) {
			if err == nil {
				r.cancel(held[i], cancelled)
			}
		})
	}
}

// cancel keeps messages from starting, and interrupts the calls that have no other.
// Their leases are kept until their handlers return.
func (r *Renewer) cancel(messages []*ledger.Message, ids []int64) {
	if len(ids) == 0 {
		return
	}
	slices.Sort(ids)
	wanted := func(m *ledger.Message) bool { return !m.Lease.Cancelled }
	for _, m := range messages {
		if _, found := slices.BinarySearch(ids, m.ID); !found {
			continue
		}
		m.Lease.Cancelled = true
		if m.State() == ledger.Running && !m.Locked() && !slices.ContainsFunc(m.Call().Messages(), wanted) && m.Interrupt() {
			r.loop.Log.Info("qgen: message was cancelled; cancelling its handler", "id", m.ID, "attempt", m.Attempt)
		}
	}
	r.cancelled()
}
