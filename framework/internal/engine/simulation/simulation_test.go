package simulation

import (
	"io"
	"log/slog"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/loop/looptest"
	"github.com/qgen-go/qgen/internal/store/bucket"
)

// faults is a set of what can go wrong.
type faults uint

const (
	crashes faults = 1 << iota
	freezes
	deploys
	outages
	lostRequests
	lostReplies
	lateReplies
	lateCommits // of workers and of producers
	refusals
	poisons
	operators  // who cancel and pause
	everything = 1<<iota - 1
	// congestion, unlike the others, never ends. A receive waits for its connection for longer than a poll.
	congestion faults = 1 << iota

	// harmless faults cost no lease.
	harmless = deploys | lateCommits | refusals | operators
)

// planted is a safeguard that the model's statements lack, to show that the judge notices.
type planted string

const (
	noFencing     planted = "fencing"
	noClaim       planted = "claims"
	noSweeps      planted = "sweeps"
	noRenewal     planted = "renewals"
	noGate        planted = "the gate"
	noOrder       planted = "order"
	noSuspects    planted = "suspects"
	noWayOut      planted = "an end without a follow-up"
	noRefund      planted = "refunds"
	noCompletion  planted = "the completion's check"
	noSharedRate  planted = "a shared rate"
	noSharedSlots planted = "shared slots"
	noMembers     planted = "a look for members"
	noCensus      planted = "a census of keys"
	noWriters     planted = "a look at the producers"
	noLimitLock   planted = "the lock on limits"
)

// scenario is a declaration, and what befalls it.
type scenario struct {
	engine.Options
	shards    int
	cap       int  // over all of a worker's queues; with one, operators also change the concurrency
	condition bool // it has cancel_unless
	faults    faults
	planted   planted
}

func (s *scenario) unlimited() bool {
	return s.RateCount+s.KeyRateCount+s.GlobalConcurrency+s.PerKey+s.Batch+s.cap == 0 && s.LimitedBy == ""
}

const (
	workers = 3
	// Messages come, and faults strike, for stormy. They then have calm to finish in.
	stormy = 12 * time.Second
	calm   = 3 * time.Minute
)

type simulation struct {
	*scenario
	world   *looptest.World
	log     *slog.Logger
	table   *table
	control *controlTables
	judge   *judge
	began   time.Time

	workers []*worker
	started int
	diedAt  map[*worker]time.Time
	cutOff  map[*worker]time.Time // until when
}

// simulate returns the promises that were broken, with one breach of each. The log tells all that happened.
func simulate(t *testing.T, c scenario, seed uint64, log io.Writer) map[promise]string {
	w := looptest.New(t, seed)
	defer w.End()
	s := &simulation{scenario: &c, world: w, began: w.Now(), diedAt: map[*worker]time.Time{}, cutOff: map[*worker]time.Time{}}
	var level slog.LevelVar
	level.Set(slog.LevelDebug)
	defer level.Set(math.MaxInt32) // handlers that are unwound at the end log as if they had panicked
	s.log = s.logTo(log, &level)
	s.table = &table{world: w, nextXID: 100, gates: map[int]*transaction{}}
	s.judge = &judge{simulation: s, byMessage: map[*message][]*run{}, cancelled: map[*message]bool{}, fired: map[int64]int{}, broken: map[promise]string{}}
	s.control = &controlTables{
		scenario: &c, world: w, next: map[int64]anchor.Stamp{}, grants: map[int64]grant{}, sealed: map[int64]bool{}, fired: s.judge.groupFired, states: map[bucket.ID]string{},
	}
	for range workers {
		s.workers = append(s.workers, s.start())
	}
	for group := range int64(40) {
		w.After(w.Within(stormy), func() { s.produce(group + 1) })
	}
	for range 14 {
		w.After(w.Within(stormy), s.strike)
	}
	w.Run(stormy + 2*time.Second)
	for range calm / time.Second {
		if w.Run(time.Second); len(s.control.sealed) == 0 && !slices.ContainsFunc(s.table.messages, func(m *message) bool { return m.now != nil && queued(m.now) }) {
			break
		}
	}
	s.judge.finish()
	return s.judge.broken
}

func (s *simulation) logTo(log io.Writer, level slog.Leveler) *slog.Logger {
	if log == nil {
		return slog.New(slog.DiscardHandler)
	}
	return slog.New(slog.NewTextHandler(log, &slog.HandlerOptions{Level: level, ReplaceAttr: func(_ []string, a slog.Attr) slog.Attr {
		if a.Key == slog.TimeKey {
			a.Value = slog.DurationValue(s.world.Now().Sub(s.began))
		}
		return a
	}}))
}

// strikes draws a fault of the scenario's, once in so many times.
func (s *simulation) strikes(f faults, oneIn int) bool {
	return s.faults&f != 0 && s.world.Now().Sub(s.began) <= stormy && s.world.OneIn(oneIn)
}

func (s *simulation) unreachable(w *worker) bool { return s.world.Now().Before(s.cutOff[w]) }

// produce enqueues some messages in one transaction.
func (s *simulation) produce(group int64) {
	w, tx := s.world, s.table.begin(nil)
	for range 1 + w.IntN(12) {
		m := &message{key: 1 + w.Int64N(6), level: w.IntN(max(s.Priorities, 1)), body: body{
			takes: w.Within(60 * time.Millisecond), hopeless: w.OneIn(50), unwanted: s.condition && w.OneIn(20),
			poison: s.strikes(poisons, 300), refused: s.OnFinish != "" && s.strikes(refusals, 25),
		}}
		if w.OneIn(40) {
			m.takes = w.Within(2 * s.Lease)
		}
		if w.OneIn(10) {
			m.declines = 1
		}
		if m.shard = int(m.key) % max(s.shards, 1); s.Groups {
			m.group = group
		}
		tx.insert(m)
	}
	open := w.Within(time.Millisecond)
	if s.strikes(lateCommits, 4) {
		open = w.Within(1500 * time.Millisecond)
	}
	w.After(open, func() {
		commit := !w.OneIn(20)
		if tx.end(commit); commit && s.Groups {
			s.control.sealed[group] = true
		}
		s.notify(func(e *engine.Engine) { e.Hint() })
	})
}

// notify reaches most workers.
func (s *simulation) notify(hear func(*engine.Engine)) {
	for _, w := range s.workers {
		if !s.world.OneIn(5) {
			hear(w.engine)
			w.Poke()
		}
	}
}

func (s *simulation) strike() {
	victim, lasts := s.workers[s.world.IntN(workers)], s.world.Within(2*s.Lease)
	kinds := slices.DeleteFunc([]faults{crashes, freezes, deploys, outages, operators}, func(f faults) bool { return s.faults&f == 0 })
	if len(kinds) == 0 || victim.Dead() || victim.Frozen() {
		return
	}
	kind := kinds[s.world.IntN(len(kinds))]
	s.log.Debug("fault", "kind", kind, "worker", victim.number, "lasts", lasts)
	switch kind {
	case crashes:
		if s.world.OneIn(2) { // or a healthy message could meet so many as to use up its attempts
			s.crash(victim)
		}
	case freezes:
		victim.frozenAt = s.world.Now()
		victim.Freeze(lasts)
	case deploys:
		victim.stop()
		victim.Poke()
		s.replace(victim)
	case outages:
		s.cutOff[victim] = s.world.Now().Add(lasts)
	default:
		s.operate(lasts)
	}
}

func (s *simulation) crash(w *worker) {
	w.kill()
	s.diedAt[w] = s.world.Now()
	s.world.After(s.world.Within(300*time.Millisecond), func() { s.replace(w) })
}

func (s *simulation) replace(w *worker) {
	if i := slices.Index(s.workers, w); i >= 0 {
		s.workers[i] = s.start()
	}
}

// operate cancels some leased messages, or pauses the queue for a time.
func (s *simulation) operate(pause time.Duration) {
	tell := func() { s.notify(func(e *engine.Engine) { e.Permit.Pause.Notified() }) }
	defer tell()
	if s.KeySettings {
		s.pauseKey(pause)
	}
	if s.cap > 0 {
		s.control.concurrency = int32(s.world.IntN(s.cap))
	}
	if s.world.OneIn(2) && !s.control.paused {
		s.control.paused = true
		s.world.After(pause, func() {
			s.control.paused = false
			tell()
		})
		return
	}
	tx := s.table.begin(nil)
	for _, m := range s.table.messages {
		if m.now != nil && queued(m.now) && m.now.token != 0 && !tx.skips(m.now) && s.world.OneIn(2) {
			tx.write(m.now).cancel, s.judge.cancelled[m] = true, true
		}
	}
	tx.end(true)
}
