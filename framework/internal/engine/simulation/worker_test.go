package simulation

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/framework/internal/engine/execute"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/framework/internal/engine/share"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// tripTime is how long a trip has before its worker gives it up, and other workers end its session.
const tripTime = 3 * time.Second

// worker is one process, with the real engine in it.
type worker struct {
	*looptest.Process
	sim    *simulation
	number int
	engine *engine.Engine
	stop   context.CancelFunc
	// frozenAt is when it last froze.
	frozenAt time.Time
	open     []*transaction
	rival    *rival // nil unless it has a cap
}

func (s *simulation) start() *worker {
	w := &worker{Process: s.world.Process(), sim: s, number: s.started}
	s.started++
	w.Trip, w.Direct = w.trip, s.shards > 1 && w.number%2 == 0
	if s.faults&congestion != 0 {
		w.Waits = map[trip.Lane]time.Duration{trip.Ordinary: 1200 * time.Millisecond, trip.Slow: 5 * time.Second, trip.Prompt: 100 * time.Millisecond}
	}
	queue := &engine.Queue{Name: "q", Options: s.Options, Handle: w.handle, ClaimGroup: 8}
	for shard := range max(s.shards, 1) {
		queue.Shards = append(queue.Shards, engine.NewShard(int32(shard), statements{s.scenario, shard}.worker()))
	}
	shared := &engine.Shared{
		Settings: engine.Settings{Log: s.log.With("worker", w.number), PollInterval: 500 * time.Millisecond, DrainTimeout: 4 * time.Second},
		Host:     w.Process, Budget: trip.Budget{Most: 1}, HandlerConns: 4,
	}
	if s.cap > 0 {
		shared.Concurrency, shared.Cap = s.cap, share.NewCap(s.cap)
	}
	var running context.Context
	running, w.stop = context.WithCancel(context.Background())
	w.engine = engine.Build(running, shared, queue, engine.Means{
		Store: s.control.store(s.notify), Rand: s.world.Rand, Launch: w.Launch,
		Transactions: func(context.Context, func(time.Duration) bool) execute.Transactions { return w },
	})
	if s.cap > 0 {
		w.rival = newRival(w, shared.Cap)
	}
	w.Drive(w.engine.Loop)
	return w
}

// kill ends the process. The server notices, and rolls its transactions back.
func (w *worker) kill() {
	w.Kill()
	for _, tx := range w.open {
		tx.end(false)
	}
}

func (w *worker) begin() *transaction {
	tx := w.sim.table.begin(w.Sleep)
	w.open = append(slices.DeleteFunc(w.open, func(tx *transaction) bool { return tx.over }), tx)
	w.World.After(tripTime, func() { tx.end(false) })
	return tx
}

// trip runs steps on the model, over a network that has the scenario's faults.
func (w *worker) trip(ctx context.Context, steps []trip.Step) (trip.Report, error) {
	world, sim := w.World, w.sim
	report := trip.Report{Sent: world.Now()}
	w.Sleep(world.Within(2 * time.Millisecond))
	if sim.unreachable(w) || sim.strikes(lostRequests, 300) {
		w.Sleep(world.Within(50 * time.Millisecond))
		return report, looptest.ErrSilence
	}
	tx := w.begin()
	report.Snapshot = sim.table.snapshot()
	err := looptest.RunSteps(context.WithValue(ctx, transactionKey{}, tx), steps)
	if sim.strikes(lateCommits, 200) {
		w.Sleep(world.Within(300 * time.Millisecond))
	}
	if w.Sleep(world.Within(time.Millisecond)); tx.over {
		err = looptest.ErrSilence
	}
	tx.end(err == nil)
	switch {
	case sim.strikes(lostReplies, 100):
		err = looptest.ErrSilence
	case sim.strikes(lateReplies, 200):
		w.Sleep(world.Within(tripTime - 100*time.Millisecond))
	}
	w.Sleep(world.Within(time.Millisecond))
	report.Received = world.Now()
	return report, err
}

// handle does what each message says, and returns when its context ends.
func (w *worker) handle(ctx context.Context, _ pgx.Tx, messages []*ledger.Message) error {
	runs, takes := make([]*run, len(messages)), time.Duration(0)
	for i, m := range messages {
		runs[i], takes = w.sim.judge.started(w, m), max(takes, m.Body.(*body).takes)
		if runs[i].poison {
			w.sim.crash(w)
			w.Sleep(time.Hour)
		}
	}
	for end := w.World.Now().Add(takes); w.World.Now().Before(end) && ctx.Err() == nil; {
		w.Sleep(min(10*time.Millisecond, end.Sub(w.World.Now())))
	}
	each := make(outcome.Each, len(runs))
	for i, r := range runs {
		each[i] = w.sim.judge.returned(r, ctx.Err())
	}
	switch {
	case len(each) == 1 || errors.Join(each...) == nil:
		return each[0]
	default:
		return each
	}
}

// handlerTransaction has one effect for each of its messages.
type handlerTransaction struct {
	worker *worker
	call   *ledger.Call
}

// Begin implements [execute.Transactions].
func (w *worker) Begin(c *ledger.Call) (execute.Transaction, error) {
	return handlerTransaction{w, c}, nil
}

func (handlerTransaction) Lend() pgx.Tx             { return nil }
func (handlerTransaction) Returned(err error) error { return err }
func (handlerTransaction) Close()                   {}

func (t handlerTransaction) Commit() error {
	t.call.Locking.Store(true)
	s, fence := statements{scenario: t.worker.sim.scenario}, ledger.Fence(t.call.Messages())
	_, err := t.worker.trip(context.Background(), []trip.Step{func(ctx context.Context, _ statement.DB) error {
		tx := transactionOf(ctx)
		for slices.ContainsFunc(fence.IDs, func(id int64) bool { return tx.skips(tx.byID(id)) }) {
			if tx.sleep(time.Millisecond); tx.over {
				return looptest.ErrSilence
			}
		}
		missed, err := s.complete(tx, statement.Complete{Fence: fence})
		if err != nil {
			return fmt.Errorf("%w: %w", execute.ErrUnstorable, err)
		} else if len(missed) > 0 && s.planted != noCompletion {
			return execute.ErrStale
		}
		for _, id := range fence.IDs {
			tx.onCommit = append(tx.onCommit, func() { tx.table.messages[id-1].effects++ })
		}
		return nil
	}})
	return err
}
