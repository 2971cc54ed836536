// Package execute calls handlers, and judges what they return.
package execute

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/engine/report"
	"github.com/qgen-go/qgen/framework/internal/outcome"
)

// Handler handles one message or a batch. Tx is nil unless the queue is
// transactional. It can return an [outcome.Each] with an element for each message.
type Handler func(ctx context.Context, tx pgx.Tx, messages []*ledger.Message) error

// Settings are what every executor needs.
type Settings struct {
	Loop    *loop.Loop
	Ledger  *ledger.Ledger
	Tally   *report.Tally
	Handle  Handler
	Policy  outcome.Policy
	Timeout time.Duration // zero for none
	// Launch has a call run beside the loop, without waiting for any other.
	Launch func(*ledger.Call, func(*ledger.Call))
}

// Executor runs the calls of one queue.
type Executor struct {
	Settings
	values  context.Context // never ends; the parent of handlers' contexts
	timeout time.Duration   // from a call's start
	call    func(*ledger.Call)
	runner  func(*ledger.Call) // run, bound once

	launching atomic.Int64 // messages that are started, but whose goroutines have yet to run
	mu        sync.Mutex
	returned  []*ledger.Call
	spare     []*ledger.Call // the loop's, and empty between turns
}

// New returns an executor that calls the handler with no transaction.
func New(s Settings) *Executor {
	e := &Executor{Settings: s, values: context.WithoutCancel(s.Loop.Running), timeout: s.Timeout}
	e.call = func(c *ledger.Call) { e.judge(&c.Context, c, e.Handle(&c.Context, nil, c.Messages())) }
	e.runner = e.run
	return e
}

// Start runs the handler of a call that has its slot.
func (e *Executor) Start(c *ledger.Call) {
	e.Ledger.Move(c, ledger.Running)
	c.Began = e.Loop.Now()
	if c.Context.Begin(e.values, c.Began, e.timeout); e.Policy.AtMostOnce {
		e.launching.Add(int64(c.Len()))
	}
	e.Launch(c, e.runner)
}

// Launching counts the at-most-once messages that have started, but whose goroutines have yet to run.
func (e *Executor) Launching() int { return int(e.launching.Load()) }

func (e *Executor) run(c *ledger.Call) {
	defer e.hand(c)
	judged := false // judging calls the error's own methods, which can panic too
	defer func() {
		if !judged {
			e.judge(context.Background(), c, crash(recover()))
		}
		for _, m := range c.Messages() {
			m.Log(e.values, e.Loop.Log, m.Outcome)
		}
	}()
	if e.Policy.AtMostOnce && e.launching.Add(-int64(c.Len())) == 0 {
		e.Loop.Wake() // there is room for another claim
	}
	e.call(c)
	judged = true
}

// hand passes a call back to the loop.
func (e *Executor) hand(c *ledger.Call) {
	e.mu.Lock()
	e.returned = append(e.returned, c)
	first := len(e.returned) == 1
	e.mu.Unlock()
	if first {
		e.Loop.Wake()
	}
}

// judge gives each message its outcome, from what a handler that ran in ctx returned. It reports whether each had its own.
func (e *Executor) judge(ctx context.Context, c *ledger.Call, returned error) (split bool) {
	var ended error
	if returned != nil {
		ended = ctx.Err()
	}
	each, split := outcome.Find[outcome.Each](returned)
	for i, m := range c.Messages() {
		err := returned
		if split {
			err = each[i]
		}
		if err != nil && errors.Is(ended, context.DeadlineExceeded) {
			err = fmt.Errorf("timed out after %s: %w", e.Timeout, err)
		}
		m.Outcome = m.Judge(e.Policy, err, errors.Is(ended, context.Canceled))
		m.Outcome.Returned = true
	}
	return split
}

// crash describes a handler that did not return.
func crash(recovered any) error {
	if recovered == nil {
		return errors.New("the handler called runtime.Goexit")
	}
	return outcome.NewPanic(recovered, debug.Stack())
}

// Turn frees the slots of the handlers that have returned.
func (e *Executor) Turn() {
	e.mu.Lock()
	returned := e.returned
	e.returned = e.spare
	e.mu.Unlock()
	for _, c := range returned {
		c.Context.End()
		e.Tally.Called(e.Loop.Now().Sub(c.Began))
		for _, m := range c.Messages() {
			if c.Committed {
				e.Ledger.Finish(m, ledger.StoredApart)
			} else {
				e.Ledger.Settle(m, m.Outcome)
			}
		}
	}
	clear(returned)
	e.spare = returned[:0]
}
