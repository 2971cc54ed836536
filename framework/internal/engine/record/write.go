package record

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
)

// Store is the statements that write the outcomes of one shard.
type Store struct {
	// Before comes first in each write.
	Before []trip.Step
	// Checkpoints, unless it is nil, gives what goes ahead of some outcomes.
	Checkpoints func([]*ledger.Message) loop.Cargo
	Finish      statement.Func[statement.Finish, []int64]
	Complete    statement.Func[statement.Complete, []statement.Miss]
	Record      statement.Func[statement.Record, []statement.Miss]
	// States follows them, if anyone is to hear how they left the rows. Otherwise it is nil.
	States statement.Func[[]int64, []statement.Standing]
	// ExpireAfter is the latest that a retry is due, from its enqueue. Zero is for never.
	ExpireAfter time.Duration
}

// forms is how many ways there are to record an outcome: with or without each of its two follow-ups.
const forms = 4

func form(o *outcome.Outcome) (n int) {
	if o.Unfollowed {
		n++
	}
	if o.Unreported {
		n += 2
	}
	return n
}

// write is some outcomes, sorted by the statement that takes each, and their results.
type write struct {
	messages []*ledger.Message
	steps    []trip.Step

	placed   statement.Finish
	finished []int64
	missed   [forms + 1][]statement.Miss // the last is Complete's

	read   []*ledger.Message // those whose states are
	states []statement.Standing
}

func (s *Store) write(messages []*ledger.Message) *write {
	w, n := &write{messages: messages}, len(messages)
	if n == 0 {
		return w
	}
	w.placed = statement.Finish{Fence: statement.Fence{IDs: make([]int64, 0, n), Tokens: make([]int64, 0, n)}, Places: make([]pgtype.TID, 0, n)}
	var done statement.Complete
	var others [forms]statement.Record
	for _, m := range messages {
		switch {
		case m.Outcome.State != outcome.Done:
			add(&others[form(&m.Outcome)], m)
		case m.Row.Place.Valid:
			w.placed.Add(m.ID, m.Lease.Token)
			w.placed.Places = append(w.placed.Places, m.Row.Place)
		default:
			done.Add(m.ID, m.Lease.Token)
			done.Results = append(done.Results, m.Result)
		}
	}
	if w.steps = slices.Clone(s.Before); s.Checkpoints != nil {
		w.steps = append(w.steps, s.Checkpoints(messages).Steps...)
	}
	if len(w.placed.IDs) > 0 {
		w.steps = append(w.steps, trip.Call(s.Finish, w.placed, &w.finished))
	}
	if len(done.IDs) > 0 {
		w.steps = append(w.steps, trip.Call(s.Complete, done, &w.missed[forms]))
	}
	for i, other := range others {
		if len(other.IDs) > 0 {
			other.ExpireAfter = s.ExpireAfter
			w.steps = append(w.steps, trip.Call(s.Record, other, &w.missed[i]))
		}
	}
	if s.States != nil && len(w.placed.IDs) < n {
		// A success that is stored at its place can only be done.
		w.read = slices.DeleteFunc(slices.Clone(messages), func(m *ledger.Message) bool { return m.Outcome.State == outcome.Done && m.Row.Place.Valid })
		w.steps = append(w.steps, trip.Call(s.States, ledger.Fence(w.read).IDs, &w.states))
	}
	return w
}

func add(r *statement.Record, m *ledger.Message) {
	o := &m.Outcome
	r.Add(m.ID, m.Lease.Token)
	r.Unfollowed, r.Unreported = o.Unfollowed, o.Unreported
	r.States, r.Delays, r.Errors = append(r.States, string(o.State)), append(r.Delays, o.Delay), append(r.Errors, o.Error)
	r.Refunds, r.Returns, r.Deferrals = append(r.Refunds, o.Refund), append(r.Returns, o.Returned), append(r.Deferrals, o.Deferral)
	r.Awaits = append(r.Awaits, o.Awaits)
}

// misses says of each message that was not written whether to try it again.
// One that was not at its place always is, by its id.
func (w *write) misses() map[int64]bool {
	busy := statement.BusyByID(w.missed[:]...)
	if len(w.finished) < len(w.placed.IDs) {
		slices.Sort(w.finished)
		for _, id := range w.placed.IDs {
			if _, finished := slices.BinarySearch(w.finished, id); !finished {
				busy[id] = true
			}
		}
	}
	return busy
}

// failed prepares the outcomes to be written again. It reports whether it has quoted an
// error's text, as it does if the database's encoding lacks one of their characters.
func (w *write) failed(err error) (quoted bool) {
	inDoubt, foreign := trip.InDoubt(err), sqlstate.Code(err) == sqlstate.UntranslatableCharacter
	for _, m := range w.messages {
		m.InDoubt = m.InDoubt || inDoubt
		if text := m.Outcome.Error; foreign && inASCII(text) != text {
			m.Outcome.Error, quoted = inASCII(text), true
		}
	}
	return quoted
}

func inASCII(text string) string {
	if strings.ContainsFunc(text, func(c rune) bool { return c > unicode.MaxASCII }) {
		return strconv.QuoteToASCII(text)
	}
	return text
}
