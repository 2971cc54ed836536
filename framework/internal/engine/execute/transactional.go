package execute

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/pg/sqlstate"
)

// outageWait puts off a message whose transaction cannot begin.
const outageWait = time.Second

var (
	// ErrStale is for a call that has lost a lease, or its turn. It costs no attempt.
	ErrStale = errors.New("the call has lost a lease, or its turn")
	// ErrUnstorable is for a success that the database refuses.
	ErrUnstorable = errors.New("its handler succeeded, but the database refused to store that, and its writes were rolled back")

	errRolledBack = errors.New("its writes were rolled back, as another job of its batch failed")
)

// Transactions begins the transactions of handlers.
type Transactions interface {
	Begin(*ledger.Call) (Transaction, error)
}

// Transaction is that of one call.
type Transaction interface {
	// Lend gives what the handler gets.
	Lend() pgx.Tx
	// Returned takes the handler's error. It returns that, or why a success cannot be committed.
	Returned(error) error
	// Commit stores the call's success together with the handler's writes, if its leases hold.
	Commit() error
	// Close rolls back what is not committed.
	Close()
}

// Transactional is for transactional delivery: each call runs in a transaction that also stores its success.
func (e *Executor) Transactional(transactions Transactions) {
	e.timeout = 0 // a transaction's time begins once it has a connection
	e.call = transactional{e, transactions}.call
}

type transactional struct {
	*Executor
	transactions Transactions
}

func (t transactional) call(c *ledger.Call) {
	tx, err := t.transactions.Begin(c)
	if err != nil {
		t.unbegun(c, err)
		return
	}
	defer tx.Close()
	ctx, cancel := t.limited(&c.Context)
	defer cancel()
	if err := tx.Returned(t.Handle(ctx, tx.Lend(), c.Messages())); err == nil {
		t.committed(c, tx.Commit())
	} else if t.judge(ctx, c, err) {
		for _, m := range c.Messages() {
			if m.Outcome.State == outcome.Done {
				m.Outcome, m.Account.Err = outcome.Release, errRolledBack
			}
		}
	}
}

func (t transactional) limited(ctx context.Context) (context.Context, context.CancelFunc) {
	if t.Timeout > 0 {
		return context.WithTimeout(ctx, t.Timeout)
	}
	return context.WithCancel(ctx)
}

func conflict(err error) bool { return sqlstate.Class(err) == sqlstate.RolledBack }

func release(c *ledger.Call) {
	for _, m := range c.Messages() {
		m.Outcome = outcome.Release
	}
}

// blame gives a call's outcomes their cause, in place of what they were judged as.
func blame(c *ledger.Call, err error) {
	for _, m := range c.Messages() {
		m.Account.Err = err
	}
}

func (t transactional) unbegun(c *ledger.Call, err error) {
	if errors.Is(err, ErrStale) || c.Context.Err() != nil {
		release(c)
		return
	}
	again := &outcome.Request{Kind: outcome.Snooze}
	if !conflict(err) {
		again.Delay, again.Err = outageWait, fmt.Errorf("cannot begin the transaction: %w", err)
	}
	for _, m := range c.Messages() {
		m.Outcome = m.Judge(t.Policy, again, false)
		m.Account.Err = again.Err
	}
}

// committed judges a call by its commit. An outcome is written with the token, and so changes
// nothing if a commit that is in doubt went through.
func (t transactional) committed(c *ledger.Call, err error) {
	if err != nil {
		defer blame(c, fmt.Errorf("commit: %w", err))
	}
	switch {
	case err == nil:
		c.Committed = true
	case errors.Is(err, ErrStale):
		release(c)
		return
	case conflict(err):
		err = &outcome.Request{Kind: outcome.Snooze}
	case errors.Is(err, ErrUnstorable) && c.Len() == 1: // in a batch, the last attempts single it out
		err = &outcome.Request{Kind: outcome.Fail, Err: err}
	default:
		for _, m := range c.Messages() {
			m.InDoubt = trip.InDoubt(err)
			m.Account.Committing = m.InDoubt
		}
		err = fmt.Errorf("commit: %w", err)
	}
	t.judge(context.Background(), c, err)
}
