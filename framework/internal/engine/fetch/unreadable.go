package fetch

import (
	"errors"
	"fmt"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// framing is more than a lease adds to a message's columns.
const framing = 64 << 10

// UnreadableStore is the statements that find and take a message without reading it.
type UnreadableStore struct {
	Sweep statement.Func[statement.Sweep, []statement.Live]
	Size  statement.Func[int64, []int]
	Seize statement.Func[statement.Seizure, []int64]
}

// unreadable makes dead a message that is too large to read or cannot be converted, and so would fail every lease that reaches it.
type unreadable struct {
	UnreadableStore
	shard         *Shard
	most          int // bytes
	find, measure *loop.Task
}

// RetireUnreadable has the shard make dead the messages that it cannot read, such as those of more than so many bytes.
func (s *Shard) RetireUnreadable(store UnreadableStore, most int) {
	o := &unreadable{
		UnreadableStore: store, shard: s, most: most,
		find:    s.Route.Task(loop.Purpose{Name: "looking for an unreadable message", Lasting: true}),
		measure: s.Route.Task(loop.Purpose{Name: "measuring an unreadable message"}),
	}
	s.failed = o.failed
}

func cannotRead(err error) bool { return trip.RowTooLarge(err) || trip.Unconvertible(err) }

func (o *unreadable) failed(lease statement.Lease, err error) {
	held := o.shard.intake.Ledger
	switch {
	case errors.Is(err, trip.ErrOverBudget):
		// It has committed if the rest of its reply fitted in the socket. No sweep looks ahead of the anchor.
		o.sweep(lease, func(level int, row statement.Live) bool {
			if row.Token == lease.Token && held.Find(row.ID) == nil {
				o.adopt(level, row, outcome.Release)
			}
			return true
		})
	case cannotRead(err) && lease.Reach == 1 && !o.find.Busy() && !o.measure.Busy():
		o.sweep(lease, func(level int, row statement.Live) bool {
			if row.Token != 0 || row.Suspect && !lease.Suspects {
				return true
			}
			o.confirm(level, row) // the lease took this one
			return false
		})
	}
}

// sweep passes the rows in the spans of a lease to look, for as long as that returns true.
func (o *unreadable) sweep(lease statement.Lease, look func(level int, row statement.Live) bool) {
	seen, steps := make([][]statement.Live, len(lease.Levels)), make([]trip.Step, len(lease.Levels))
	for i, level := range lease.Levels {
		span := statement.Span{Level: level, FromDue: lease.FromDues[i], FromID: lease.FromIDs[i], Until: lease.Untils[i]}
		steps[i] = trip.Call(o.Sweep, statement.Sweep{Span: span, Limit: anchor.SweepLimit, MaxAttempts: lease.MaxAttempts}, &seen[i])
	}
	o.find.Send(steps, func(_ trip.Report, err error) {
		for i := 0; err == nil && i < len(seen); i++ {
			for _, row := range seen[i] {
				if !look(int(lease.Levels[i])-1, row) {
					return
				}
			}
		}
	})
}

func (o *unreadable) adopt(level int, row statement.Live, end outcome.Outcome) {
	o.shard.intake.Ledger.Adopt(row.ID, ledger.Row{Shard: o.shard.Route.Number, Level: level, Due: statement.Stamp(row.DueAt)}, row.Token, end)
}

// confirm measures it, as another worker may have had it locked, and the lease have failed on the next.
func (o *unreadable) confirm(level int, row statement.Live) {
	var size []int
	o.measure.Send([]trip.Step{trip.Call(o.Size, row.ID, &size)}, func(_ trip.Report, err error) {
		if trip.Unconvertible(err) {
			o.retire(level, row, "its text cannot be read as UTF-8; mend it with UPDATE, and retry it: "+outcome.Text(err))
		} else if trip.RowTooLarge(err) || err == nil && len(size) > 0 && size[0] > o.most-framing {
			o.retire(level, row, fmt.Sprintf("it is too large to read: a worker takes %d bytes of one message, unless Config.MaxBytes is more", o.most))
		}
	})
}

func (o *unreadable) retire(level int, row statement.Live, reason string) {
	in := o.shard.intake
	row.Token = NewToken(in.Loop)
	var seized []int64
	o.find.Send([]trip.Step{trip.Call(o.Seize, statement.Seizure{Live: row, Lease: in.Lease}, &seized)}, func(_ trip.Report, err error) {
		if err == nil && len(seized) > 0 {
			dead := outcome.Retire(reason)
			in.Loop.Log.Error("qgen: message is dead", "id", row.ID, "error", dead.Error)
			o.adopt(level, row, dead)
		}
	})
}
