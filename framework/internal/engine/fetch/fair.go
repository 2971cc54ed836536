package fetch

import (
	"context"
	"math"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/plan"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/roster"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/testing/ablation"
)

const (
	// rosterKeys is how many keys of a queue can wait for a turn in one worker.
	rosterKeys = 1 << 16
	// scoutGap is the longest that a newcomer goes unseen while messages are drawn.
	scoutGap = 20 * time.Millisecond
)

// Lines is the statements of [statement.Lines].
type Lines interface {
	Peek(context.Context, statement.DB, statement.Peek) ([]statement.Due, error)
	Arrivals(context.Context, statement.DB, statement.Sweep) ([]statement.Arrival, error)
	Census(context.Context, statement.DB, statement.Census) ([]statement.Head, error)
	Writers(context.Context, statement.DB, struct{}) ([]string, error)
}

// FairStore is the statements of one shard of a fair queue.
type FairStore struct {
	Lines Lines
	// Gate comes before a draw. It is empty unless keys have limits. If OddGate is not, that takes its place for the keys with odd hashes.
	Gate, OddGate []trip.Step
	Draw          statement.Func[statement.Draw, []Row]
	Admit         statement.Func[statement.Draw, int64]
}

// FairSettings are what the option fair needs.
type FairSettings struct {
	Stores           []FairStore // by shard
	Levels, Slots    int
	Limited, Ordered bool
	Terms            func(key int64) (weight, room int)
	Poll             time.Duration
	Off              ablation.Off
}

// Fair is the option fair. A message waits in its key's line until a draw admits and leases it.
// From then on it is like any queue's, and ordinary receives take it if it comes free again.
type Fair struct {
	shards []*fairShard
	drawer *drawer
	// finders are the parts that tell the rosters of keys.
	finders loop.Parts
}

// fairShard is the lines of one shard.
type fairShard struct {
	*Shard
	FairStore
	rosters []*roster.Roster // by level
	scout   *scout
	drawing *loop.Task
	// blind is set after a draw that may have failed for a message's content.
	blind bool
	// The database's clock at the last draw, and when its reply had come.
	clock  anchor.Stamp
	readAt time.Time
	// advanced is when a draw last had the ordinary anchor moved.
	advanced time.Time
}

// AddFair has the fetcher draw messages from the keys in turn.
func AddFair(f *Fetcher, s FairSettings) *Fair {
	l, fair := f.intake.Loop, new(Fair)
	clocks, rest := make([]float64, s.Levels), plan.Rest(len(f.Shards))
	for i, shard := range f.Shards {
		fs := &fairShard{Shard: shard, FairStore: s.Stores[i], drawing: shard.Route.Task(Receiving)}
		newCensus := func(lane trip.Lane) census {
			return census{lines: fs.Lines, task: shard.Route.Task(loop.Purpose{Name: "census of keys", Lane: lane}), from: math.MinInt64}
		}
		var finders loop.Parts
		for level := range s.Levels {
			r := roster.New(roster.Settings{
				Most: max(rosterKeys/len(f.Shards), 4*censusKeys), Limited: s.Limited, Ordered: s.Ordered,
				Halves: fs.OddGate != nil, Terms: s.Terms, Clock: &clocks[level],
			})
			fs.rosters, finders = append(fs.rosters, r), append(finders, &seeker{census: newCensus(trip.Ordinary), roster: r, level: level, loop: l})
		}
		fs.scout = &scout{
			lines: fs.Lines, rosters: fs.rosters, planner: plan.New(1, s.Levels, s.Poll, s.Off), loop: l, within: 2 * s.Poll, gap: rest * scoutGap,
			task: shard.Route.Task(loop.Purpose{Name: "looking for new messages", Vital: true}),
		}
		shard.hint = fs.hint
		finders = append(finders, fs.scout, &checker{census: newCensus(trip.Slow), rosters: fs.rosters, rest: rest * time.Second})
		fair.shards, fair.finders = append(fair.shards, fs), append(fair.finders, loop.While(func() bool { return !shard.Route.Failing() }, finders))
	}
	fair.drawer = &drawer{
		fetcher: f, shards: fair.shards, limited: s.Limited, planner: plan.New(s.Slots, 0, s.Poll, s.Off),
		eras: &eras{writers: s.Stores[0].Lines.Writers, task: l.Task(loop.Purpose{Name: "looking at the producers"}), present: 1}, ordered: s.Ordered,
	}
	f.draws, fair.finders = fair.drawer, append(fair.finders, fair.drawer.eras)
	fair.listen(f.intake.Ledger, s.Limited)
	return fair
}

func (f *Fair) listen(held *ledger.Ledger, limited bool) {
	held.OnSettle(func(m *ledger.Message) {
		if limited && m.Ends() {
			f.shards[m.Row.Shard].wake(m.Row.Key) // so that its outcome goes with the draw of the next
		}
	})
	held.OnLeave(func(m *ledger.Message, _ ledger.Fate) {
		if s := f.shards[m.Row.Shard]; m.Ends() && limited {
			f.drawer.freed = append(f.drawer.freed, freedKey{s, m.Row.Key})
		} else if m.Outcome.Delay > 0 {
			s.scout.planner.Pace.Hint(s.Route.Loop().Now()) // its next looks find out when that is due
		}
	})
}

// Turn looks for keys. The fetcher's turn draws from them.
func (f *Fair) Turn() { f.finders.Turn() }

// Wake says that a key may have more room than it had.
func (f *Fair) Wake(key int64) {
	for _, s := range f.shards {
		s.wake(key)
	}
}

// Hurry has the next look for new messages come at once.
func (f *Fair) Hurry() {
	for _, s := range f.shards {
		s.scout.planner.Pace.Reset()
	}
}

func (s *fairShard) wake(key int64) {
	for _, r := range s.rosters {
		r.Wake(key)
	}
}

// hint takes in a notification. Few are about messages that have been admitted, so ordinary receives hear only of the first.
func (s *fairShard) hint(now time.Time) {
	if s.scout.planner.Pace.Asleep() {
		s.Planner.Pace.Hint(now)
	}
	s.scout.planner.Pace.Hint(now)
}

// gates are those that a draw has to pass, in the order that all take them.
func (s *fairShard) gates(d *roster.Draw) (steps []trip.Step) {
	if d.Halves[0] || s.OddGate == nil {
		steps = append(steps, s.Gate...)
	}
	if d.Halves[1] {
		steps = append(steps, s.OddGate...)
	}
	return steps
}

// expected is a time that the database's clock has reached, unless it has gone back.
func (s *fairShard) expected(now time.Time) anchor.Stamp {
	if s.readAt.IsZero() {
		return anchor.Dawn
	}
	return s.clock.Add(now.Sub(s.readAt) - roster.Slack/2)
}

func (s *fairShard) distrust() {
	for _, r := range s.rosters {
		r.Distrust()
	}
}
