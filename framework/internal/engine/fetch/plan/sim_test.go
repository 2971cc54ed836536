package plan_test

import (
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/pace"
)

type sweeping int

const (
	noSweeps sweeping = iota
	floorSweeps
	allSweeps
)

type scenario struct {
	workers, slots int
	sweep          sweeping
	blind          bool          // snapshots show no transactions, so there are no holds
	gap            time.Duration // between producers' transactions, on average
	burst          int           // most messages in one of them
	openFor        time.Duration // the longest that one stays open
	rollbacks      float64       // the share of leases
	retries        float64       // the share of attempts
	longJobs       float64
	backdated      float64 // the share of messages that SQL makes due in the past
	crashEvery     time.Duration
}

type event struct {
	at time.Time
	do func()
}

type sim struct {
	scenario
	*rand.Rand
	t        *testing.T
	db       *database
	events   []event // latest first
	all      []*worker
	notified time.Time

	committed, handled int
	receives           int             // once the traffic has settled, and while it lasts
	waits              []time.Duration // from when a message could be leased until it was
}

func (s *sim) after(d time.Duration, do func()) {
	at := s.db.now.Add(d)
	i, _ := slices.BinarySearchFunc(s.events, at, func(e event, at time.Time) int { return at.Compare(e.at) })
	s.events = slices.Insert(s.events, i, event{at, do})
}

func (s *sim) upTo(d time.Duration) time.Duration { return time.Duration(s.Int64N(int64(d) + 1)) }

// latency is mostly short, and now and then long enough for a trip to be overtaken.
func (s *sim) latency() time.Duration {
	if s.openFor > 0 && s.IntN(30) == 0 {
		return s.upTo(80 * time.Millisecond)
	}
	return s.upTo(300 * time.Microsecond)
}

func (s *sim) handling() time.Duration {
	if s.Float64() < s.longJobs {
		return s.upTo(10 * time.Second)
	}
	return s.upTo(50 * time.Millisecond)
}

func (s *sim) produce() {
	db := s.db
	var rows []*row
	for range 1 + s.IntN(s.burst) {
		due := db.clock()
		if s.Float64() < s.backdated {
			due = due.Add(-s.upTo(time.Hour))
		}
		rows = append(rows, db.newRow(due))
	}
	xid, open, rollback := db.begin(), s.latency(), s.IntN(20) == 0
	if s.IntN(4) == 0 {
		open += s.upTo(s.openFor)
	}
	s.after(open, func() {
		if db.end(xid); rollback {
			return
		}
		for _, r := range rows {
			db.insert(r)
			s.committed++
		}
		if db.now.Sub(s.notified) >= pace.NotifyGap {
			s.notified = db.now
			for _, w := range s.all {
				w.then(s.latency(), func() { w.planner.Pace.Hint(db.now) })
			}
		}
	})
}

const traffic = 15 * time.Second

var start = time.Unix(1e9, 0)

// simulate runs traffic, and then long enough for everything to be handled.
func simulate(t *testing.T, seed uint64, c scenario) *sim {
	s := &sim{scenario: c, Rand: rand.New(rand.NewPCG(seed, 0)), t: t, db: &database{now: start, nextXID: 100, finished: 99}}
	s.db.begin() // an unrelated writer that stays open throughout
	for range c.workers {
		s.all = append(s.all, s.startWorker())
	}
	for at := time.Duration(0); at < traffic; at += time.Duration(s.ExpFloat64() * float64(c.gap)) {
		s.after(at, s.produce)
	}
	for at := c.crashEvery; c.crashEvery > 0 && at < traffic; at += c.crashEvery {
		s.after(at, func() {
			// The first never dies: a new worker starts at the head, which hides what sweeps miss.
			i := 1 + s.IntN(c.workers-1)
			if s.all[i].dead = true; at < traffic/2 {
				s.all[i] = s.startWorker()
			}
		})
	}
	for s.db.now.Sub(start) < 6*traffic {
		next := s.events[len(s.events)-1]
		s.events, s.db.now = s.events[:len(s.events)-1], next.at
		next.do()
	}
	slices.Sort(s.waits)
	return s
}

func (s *sim) stranded() int { return s.committed - s.handled }

func eachSeed(t *testing.T, c scenario, check func(seed uint64, s *sim)) {
	t.Parallel()
	for seed := range uint64(12) {
		check(seed, simulate(t, seed, c))
	}
}

var lateCommits = scenario{workers: 3, slots: 16, gap: 40 * time.Millisecond, burst: 20, openFor: 5 * time.Second, rollbacks: 0.03, retries: 0.05}

func TestHoldsAloneStrandNothing(t *testing.T) {
	eachSeed(t, lateCommits, func(seed uint64, s *sim) {
		if s.stranded() != 0 || s.committed < 1000 {
			t.Errorf("seed %d: %d of %d stranded", seed, s.stranded(), s.committed)
		}
	})
}

func TestWithoutHoldsLateCommitsAreStranded(t *testing.T) {
	c := lateCommits
	c.blind = true
	eachSeed(t, c, func(seed uint64, s *sim) {
		if s.stranded() == 0 {
			t.Errorf("seed %d: nothing was stranded, so the simulation does not need holds", seed)
		}
	})
}

var crashes = scenario{
	workers: 4, slots: 200, sweep: floorSweeps, gap: 40 * time.Millisecond, burst: 20, openFor: 5 * time.Second,
	rollbacks: 0.03, retries: 0.05, longJobs: 0.03, crashEvery: 2 * time.Second,
}

func TestSweepsRecoverFromCrashesWithoutTheHead(t *testing.T) {
	eachSeed(t, crashes, func(seed uint64, s *sim) {
		if longest := s.waits[len(s.waits)-1]; s.stranded() != 0 || longest > 2*time.Second {
			t.Errorf("seed %d: %d stranded, and a free message waited %s", seed, s.stranded(), longest)
		}
	})
}

func TestWithoutSweepsCrashesStrand(t *testing.T) {
	c := crashes
	c.sweep = noSweeps
	eachSeed(t, c, func(seed uint64, s *sim) {
		if s.stranded() == 0 {
			t.Errorf("seed %d: nothing was stranded, so the simulation does not need sweeps", seed)
		}
	})
}

func TestHeadSweepsFindEverythingElse(t *testing.T) {
	c := crashes
	c.sweep, c.blind, c.backdated = allSweeps, true, 0.02
	eachSeed(t, c, func(seed uint64, s *sim) {
		if s.stranded() != 0 {
			t.Errorf("seed %d: %d stranded", seed, s.stranded())
		}
	})
}

func TestManyWorkersReceiveAsOftenAsOne(t *testing.T) {
	trickle := scenario{workers: 1, slots: 256, gap: 2500 * time.Microsecond, burst: 1}
	one := simulate(t, 1, trickle)
	trickle.workers = 12
	twelve := simulate(t, 1, trickle)
	for _, s := range []*sim{one, twelve} {
		t.Logf("%d workers: %d receives, median wait %s", s.workers, s.receives, s.waits[len(s.waits)/2])
		if median := s.waits[len(s.waits)/2]; median > 10*time.Millisecond {
			t.Errorf("%d workers: the median wait is %s", s.workers, median)
		}
	}
	if twelve.receives > one.receives*5/4 {
		t.Errorf("12 workers made %d receives, and one %d", twelve.receives, one.receives)
	}
}
