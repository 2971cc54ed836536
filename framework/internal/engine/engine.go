package engine

import (
	"context"
	"math/rand/v2"
	"slices"
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/control"
	"github.com/qgen-go/qgen/framework/internal/engine/dispatch"
	"github.com/qgen-go/qgen/framework/internal/engine/execute"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/engine/lease"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/engine/report"
	"github.com/qgen-go/qgen/framework/internal/engine/share"
	"github.com/qgen-go/qgen/framework/internal/engine/steps"
	"github.com/qgen-go/qgen/framework/internal/engine/tell"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/store/figures"
)

// Shared is what the queues of one worker have in common.
type Shared struct {
	Settings
	Host loop.Host
	// Conns and Relay are for the transactions of steps. The simulation has neither.
	Conns  *trip.Conns
	Relay  execute.Relay
	Budget trip.Budget
	Stalls lease.Stalls
	// Poll is nil if the worker has few queues.
	Poll *fetch.SharedPoll
	// Suspect is set while the worker has a message that may have killed another.
	Suspect atomic.Bool
	// HandlerConns is how many transactions of handlers there can be at once.
	HandlerConns int
	// Cap is nil unless Concurrency is set, and Teller unless OnOutcome is.
	Cap    *share.Cap
	Teller *tell.Teller
}

// Means are how one queue reaches the world. The simulation has its own.
type Means struct {
	Store Store
	// Own is its host, if that is not the worker's.
	Own    loop.Host
	Rand   *rand.Rand
	Launch func(*ledger.Call, func(*ledger.Call))
	// Transactions is called for a transactional queue. Stale reports whether a call that has waited so long must not start.
	Transactions func(lasting context.Context, stale func(waited time.Duration) bool) execute.Transactions
}

// Engine is one queue's loop, and those of its parts that a worker reaches.
type Engine struct {
	Loop   *loop.Loop
	Permit control.Permit

	name    string
	values  []int32 // of its shards
	serving figures.Serving
	ledger  *ledger.Ledger
	tally   *report.Tally
	fetcher *fetch.Fetcher

	concurrency *control.Concurrency
	portion     *share.Portion // nil unless the worker has a cap
	// Each of these is nil unless the queue has a use for it.
	keys    *control.Keys
	fair    *fetch.Fair
	permits *dispatch.Permits
	parents *steps.Parents
}

// Hint says that the queue may have new messages. Any goroutine can call it.
func (e *Engine) Hint() {
	if e.fetcher.Hint(); e.parents != nil {
		e.parents.Hint()
	}
}

// hintShard is Hint for one shard.
func (e *Engine) hintShard(value int32) {
	if i := slices.Index(e.values, value); i >= 0 {
		e.fetcher.Shards[i].Hint()
	}
}

// KeyChanged says that something has been set for one of the queue's keys. Any goroutine can call it.
func (e *Engine) KeyChanged() {
	if e.keys != nil {
		e.keys.Notified()
	}
}

// Room says that a limit has room for one of its holders. Any goroutine can call it.
func (e *Engine) Room(holder int64) {
	if e.permits != nil {
		e.permits.Notified(holder)
	}
}

// Undone says what was left when the loop ended.
func (e *Engine) Undone() error { return e.Permit.Drain.Undone(e.name) }

// status can be called from any goroutine.
func (e *Engine) status(ctx context.Context, take bool) (report.QueueStatus, error) {
	return loop.Ask(ctx, e.Loop, func() report.QueueStatus {
		s := e.serving
		s.Running, s.Held, s.Wave, s.Paused = e.ledger.Calls(ledger.Running), len(e.ledger.All()), e.fetcher.Width(), e.Permit.Pause.Paused()
		s.Concurrency, s.AtCap = e.concurrency.Handlers(), e.portion != nil && e.portion.Short()
		if unfit := e.Permit.Schema.Unfit(); unfit != nil {
			s.Stopped = outcome.Text(unfit)
		}
		return e.tally.Status(s, take)
	})
}

// hurry has the queue do now whatever it would do after a pause.
func (e *Engine) hurry(ctx context.Context) {
	_, _ = loop.Ask(ctx, e.Loop, func() struct{} { // it is only a hint
		for _, s := range e.fetcher.Shards {
			s.Planner.Pace.Reset()
		}
		if e.fair != nil {
			e.fair.Hurry()
		}
		e.Loop.Hurry()
		return struct{}{}
	})
}
