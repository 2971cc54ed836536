// Package tell passes the outcomes that a worker has stored to Config.OnOutcome, which no queue waits for.
package tell

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/outcome"
)

// The two ways in which a message that is queued again can stand.
const (
	Ready   outcome.State = "ready"
	Delayed outcome.State = "delayed"
)

// Outcome is how one attempt ended.
type Outcome struct {
	Queue   string
	ID      int64
	Body    ledger.Body // nil if it was not read
	Attempt int
	Err     error
	Stack   string
	State   outcome.State // never Queued; empty if the lease was lost

	routine bool // nothing went wrong, so it is among the first to be dropped
	bytes   int
}

// Listen has a teller hear of the messages that leave a queue's ledger. In one that replaces, any outcome can leave a message queued.
func Listen(t *Teller, held *ledger.Ledger, queue string, replaces bool) {
	held.OnLeave(func(m *ledger.Message, fate ledger.Fate) {
		if o, worth := describe(m, fate, replaces); worth {
			o.Queue = queue
			t.add(o)
		}
	})
}

// describe reports false for a message that only went back unstarted. It runs on the loop, and so calls no method of a handler's error.
func describe(m *ledger.Message, fate ledger.Fate, replaces bool) (o Outcome, worth bool) {
	o = Outcome{ID: m.ID, Body: m.Body, Attempt: m.Attempt, Err: m.Account.Err, State: stored(m, fate, replaces)}
	if p, ok := o.Err.(*outcome.PanicError); ok { //nolint:errorlint // nothing wraps it
		o.Err, o.Stack = p.Err, p.Stack
	}
	if o.Err == nil && m.Outcome.Error != "" {
		o.Err = errors.New(m.Outcome.Error)
	}
	read := m.Attempt > 0
	if !read && m.Account.Row != nil {
		o.Attempt = m.Account.Row.Attempt
	}
	switch o.State {
	case "":
		o.Err, worth = lostError{o.Err}, read
	case outcome.Done:
		o.Err, o.routine, worth = nil, true, true
	default:
		o.routine = read && m.Outcome.Error == ""
		worth = o.Err != nil || m.Ends() || o.State == outcome.Cancelled
	}
	o.bytes = m.Row.Bytes + len(m.Outcome.Error) + len(o.Stack)
	return o, worth
}

// stored is the state that an attempt left its message in, or empty if its outcome was not stored.
func stored(m *ledger.Message, fate ledger.Fate, replaces bool) outcome.State {
	state, row := m.Outcome.State, m.Account.Row
	if row == nil {
		return state
	}
	found := cmp.Or(outcome.State(row.State), outcome.Done) // a success can leave no row
	switch {
	case !m.Account.Missed:
		state = found
	// From here on its token was gone, and the row shows whether a write of its own that was in doubt had taken it.
	case m.Attempt == 0 && found != state, m.Attempt > 0 && row.Lapsed == m.Attempt:
		return ""
	case found == outcome.Cancelled && !m.Ends() && (m.InDoubt || m.Account.Err == nil): // by that write, or by its claim
		state = found
	case fate == ledger.Lost:
		return ""
	case found == outcome.Done && m.Account.Committing, found == outcome.Queued && replaces:
		state = found
	case m.Ends() && found != state:
		return ""
	}
	switch {
	case state != outcome.Queued:
		return state
	case row.Delayed, m.Outcome.Delay > 0 && !replaces:
		return Delayed
	}
	return Ready
}

// lostError is [outcome.ErrLeaseLost], together with the error of the outcome that was not stored, if that had one.
type lostError struct{ cause error }

func (e lostError) Error() string {
	const text = "the lease was lost, so this attempt's outcome was not stored"
	if e.cause == nil {
		return text
	}
	return fmt.Sprintf("%s: %v", text, e.cause)
}

func (lostError) Is(target error) bool { return target == outcome.ErrLeaseLost }
func (e lostError) Unwrap() error      { return e.cause }
