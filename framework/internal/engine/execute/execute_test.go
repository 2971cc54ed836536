package execute_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/qgen-go/qgen/framework/internal/engine/execute"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/engine/report"
	"github.com/qgen-go/qgen/framework/internal/outcome"
)

var errPlain = errors.New("plain")

// transaction fails as its test says.
type transaction struct {
	begin, commit error
	closed        int
}

func (t *transaction) Begin(*ledger.Call) (execute.Transaction, error) { return t, t.begin }
func (*transaction) Lend() pgx.Tx                                      { return nil }
func (*transaction) Returned(err error) error                          { return err }
func (t *transaction) Commit() error                                   { return t.commit }
func (t *transaction) Close()                                          { t.closed++ }

// call runs one call of so many messages, and describes the outcome of each.
func call(w *looptest.World, policy outcome.Policy, tx *transaction, size int, handle func(*ledger.Ledger) error) string {
	l, p, _ := w.Loop()
	held := ledger.New(1, time.Second)
	e := execute.New(execute.Settings{Loop: l, Ledger: held, Tally: new(report.Tally), Policy: policy, Launch: p.Launch, Handle: func(context.Context, pgx.Tx, []*ledger.Message) error {
		p.Sleep(w.Within(time.Second))
		return handle(held)
	}})
	if l.Add(e); tx != nil {
		e.Transactional(tx)
	}
	messages := make([]*ledger.Message, size)
	for i := range messages {
		messages[i] = w.Leased(held, int64(i), time.Second)
	}
	e.Start(held.Seat(messages...))
	w.Run(2 * time.Second)
	var words []string
	for _, m := range messages {
		words = append(words, string(m.Outcome.State)+map[bool]string{true: "+refund"}[m.Outcome.Refund]+map[bool]string{true: "+stored"}[m.State() == ledger.Gone])
	}
	return strings.Join(words, " ") + map[bool]string{true: " and a slot is taken"}[held.Slots()+e.Launching() > 0]
}

func returns(err error) func(*ledger.Ledger) error { return func(*ledger.Ledger) error { return err } }

func TestWhatAHandlerDoesDecidesTheOutcome(t *testing.T) {
	interrupted := func(held *ledger.Ledger) error {
		held.InterruptAll()
		return errPlain
	}
	looptest.Seeds(t, 3, func(t *testing.T, w *looptest.World) {
		for name, c := range map[string]struct {
			handle           func(*ledger.Ledger) error
			want, atMostOnce string
		}{
			"success":     {returns(nil), "done done", "done done"},
			"error":       {returns(errPlain), "queued queued", "unknown unknown"},
			"panic":       {func(*ledger.Ledger) error { panic("boom") }, "queued queued", "unknown unknown"},
			"interrupted": {interrupted, "queued+refund queued+refund", "unknown unknown"},
			"snooze":      {returns(&outcome.Request{Kind: outcome.Snooze}), "queued+refund queued+refund", "queued+refund queued+refund"},
			"each":        {returns(outcome.Each{nil, &outcome.Request{Kind: outcome.Fail}}), "done dead", "done dead"},
		} {
			for atMostOnce, want := range map[bool]string{false: c.want, true: c.atMostOnce} {
				if got := call(w, outcome.Policy{MaxAttempts: 3, AtMostOnce: atMostOnce}, nil, 2, c.handle); got != want {
					t.Errorf("%s, at most once %t: %s, want %s", name, atMostOnce, got, want)
				}
			}
		}
	})
}

func TestTransactionStoresASuccessOrCostsWhatItShould(t *testing.T) {
	conflict := &pgconn.PgError{SeverityUnlocalized: "ERROR", Code: "40001"}
	looptest.Seeds(t, 3, func(t *testing.T, w *looptest.World) {
		for name, c := range map[string]struct {
			tx       transaction
			returned error
			want     string
		}{
			"commit":          {transaction{}, nil, "done+stored"},
			"no connection":   {transaction{begin: looptest.ErrSilence}, nil, "queued+refund"},
			"lost lease":      {transaction{commit: execute.ErrStale}, nil, "queued+refund"},
			"conflict":        {transaction{commit: conflict}, nil, "queued+refund"},
			"doubt":           {transaction{commit: looptest.ErrSilence}, nil, "queued"},
			"refused":         {transaction{commit: execute.ErrUnstorable}, nil, "dead"},
			"refused batch":   {transaction{commit: execute.ErrUnstorable}, nil, "queued queued"},
			"one of a batch":  {transaction{}, outcome.Each{nil, errPlain}, "queued+refund queued"},
			"handler's error": {transaction{}, errPlain, "queued"},
		} {
			got := call(w, outcome.Policy{MaxAttempts: 3}, &c.tx, len(strings.Fields(c.want)), returns(c.returned))
			if got != c.want || (c.tx.closed == 1) != (c.tx.begin == nil) {
				t.Errorf("%s: %s, closed %d times; want %s", name, got, c.tx.closed, c.want)
			}
		}
	})
}

func TestNoCallWaitsForAnother(t *testing.T) {
	const n = 200
	g := execute.Goroutines{Most: 10}
	defer g.Close()
	var started, ended sync.WaitGroup
	started.Add(n)
	ended.Add(n)
	ran := make([]ledger.Call, n)
	for i := range ran {
		g.Launch(&ran[i], func(c *ledger.Call) {
			defer ended.Done()
			started.Done()
			started.Wait()
			c.Committed = true
		})
	}
	ended.Wait()
	for i := range ran {
		if !ran[i].Committed {
			t.Fatalf("call %d did not run", i)
		}
	}
}
