package fetch

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/sieve"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

const (
	// framing is more than a lease adds to a message's columns.
	framing = 64 << 10
	// slowRead is how long measuring takes if the leases that read the same messages need more time.
	slowRead = time.Second
)

// UnreadableStore is the statements that find and take a message without reading it.
type UnreadableStore struct {
	Sweep statement.Func[statement.Sweep, []statement.Live]
	Sizes statement.Func[[]int64, []statement.Sized]
	Seize statement.Func[statement.Seizure, []int64]
	Park  statement.Func[statement.Live, []int64] // nil unless keys admit their messages
}

// Unreadable makes dead a message that is too large to read or cannot be converted, and so would fail every lease that reaches it.
type Unreadable struct {
	store UnreadableStore
	shard *Shard
	most  int // bytes
	// The server can take long to write a value out, and heeds no time-out meanwhile. So examine is patient.
	find, examine *loop.Task
	sieve         sieve.Sieve[found] // the messages that a failed lease may have read
}

type found struct {
	statement.Live
	level int
}

// NewUnreadable returns the part for a shard whose worker reads messages of up to so many bytes.
func NewUnreadable(s *Shard, store UnreadableStore, most int) *Unreadable {
	u := &Unreadable{
		store: store, shard: s, most: most,
		find:    s.Route.Task(loop.Purpose{Name: "looking for an unreadable message", Silent: true}),
		examine: s.Route.Task(loop.Purpose{Name: "examining an unreadable message", Silent: true, Patient: true}),
	}
	s.failed = u.failed
	return u
}

func cannotRead(err error) bool { return trip.RowTooLarge(err) || trip.Unconvertible(err) }

func (u *Unreadable) failed(lease statement.Lease, err error) {
	silent := trip.TimedOut(err) && trip.InDoubt(err)
	switch {
	case errors.Is(err, trip.ErrOverBudget):
		// It has committed if the rest of its reply fitted in the socket. No sweep looks ahead of the anchor.
		u.sweep(lease, func(rows []found) {
			for _, row := range rows {
				if row.Token == lease.Token && u.shard.intake.Ledger.Find(row.ID) == nil {
					u.adopt(row, outcome.Release)
				}
			}
		})
	case (cannotRead(err) || silent) && !u.find.Busy() && !u.examine.Busy() && u.sieve.Len() == 0:
		u.sweep(lease, func(rows []found) {
			rows = slices.DeleteFunc(rows, func(row found) bool { return row.Token != 0 || row.Suspect && !lease.Suspects })
			u.sieve.Add(rows[:min(len(rows), int(lease.Reach))]...)
		})
	}
}

// sweep lists the rows in the spans of a lease.
func (u *Unreadable) sweep(lease statement.Lease, then func([]found)) {
	seen, steps := make([][]statement.Live, len(lease.Levels)), make([]trip.Step, len(lease.Levels))
	for i, level := range lease.Levels {
		span := statement.Span{Level: level, FromDue: lease.FromDues[i], FromID: lease.FromIDs[i], Until: lease.Untils[i]}
		steps[i] = trip.Call(u.store.Sweep, statement.Sweep{Span: span, Limit: anchor.SweepLimit, MaxAttempts: lease.MaxAttempts}, &seen[i])
	}
	u.find.Send(steps, func(_ trip.Report, err error) {
		var rows []found
		for i := 0; err == nil && i < len(seen); i++ {
			for _, row := range seen[i] {
				rows = append(rows, found{row, int(lease.Levels[i]) - 1})
			}
		}
		then(rows)
	})
}

// Turn measures the messages that may be at fault. If that fails for another reason, the next lease brings them up again.
func (u *Unreadable) Turn() {
	if u.sieve.Len() == 0 || u.examine.Busy() {
		return
	}
	batch := u.sieve.Next()
	ids := make([]int64, len(batch))
	for i, row := range batch {
		ids[i] = row.ID
	}
	var sizes []statement.Sized
	tooLarge := fmt.Sprintf("it is too large to read: a worker takes %d bytes of one message, unless Config.MaxBytes is more", u.most)
	u.examine.Send([]trip.Step{trip.Call(u.store.Sizes, ids, &sizes)}, func(report trip.Report, err error) {
		switch {
		case err == nil:
			sizes = slices.DeleteFunc(sizes, func(row statement.Sized) bool { return row.Bytes <= u.most-framing })
			for _, row := range sizes {
				u.retire(batch[slices.Index(ids, row.ID)], tooLarge)
			}
			if len(sizes) == 0 && report.Received.Sub(report.Sent) > slowRead {
				u.shard.task.Double()
			}
		case !cannotRead(err) || u.sieve.Failed(batch, err) == sieve.Halved:
		case trip.Unconvertible(err):
			u.retire(batch[0], "its text cannot be read as UTF-8; mend it with UPDATE, and retry it: "+outcome.Text(err))
		default:
			u.retire(batch[0], tooLarge)
		}
	})
}

// retire makes a message dead. One whose key has not admitted it is parked, and comes here again in its turn.
func (u *Unreadable) retire(row found, reason string) {
	in := u.shard.intake
	row.Token = NewToken(in.Loop)
	var seized []int64
	steps := []trip.Step{trip.Call(u.store.Seize, statement.Seizure{Live: row.Live, Lease: in.Lease}, &seized)}
	if u.store.Park != nil {
		steps = append(steps, trip.Call(u.store.Park, row.Live, new([]int64)))
	}
	u.examine.Send(steps, func(_ trip.Report, err error) {
		if err == nil && len(seized) > 0 {
			in.Loop.Log.Error("qgen: message is dead", "id", row.ID, "error", reason)
			u.adopt(row, outcome.Retire(reason))
		}
	})
}

func (u *Unreadable) adopt(row found, end outcome.Outcome) {
	u.shard.intake.Ledger.Adopt(row.ID, ledger.Row{Shard: u.shard.Route.Number, Level: row.level, Due: statement.Stamp(row.DueAt)}, row.Token, end)
}
