package dispatch

import (
	"maps"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
)

const (
	// keyReach is how far ahead a key's start times are reserved.
	keyReach = 2 * limit.Stretch
	// A backlog is put off in lots of this length, each due this long before
	// its first start time. A key's row is then written once for each lot.
	keyLot = limit.Stretch / 2
	// forgetEvery is how often the rows of idle keys are deleted.
	forgetEvery = 10 * time.Second
)

// KeyRate is the option key_rate.
type KeyRate struct {
	PerSecond float64

	// Lock comes before Reserve, and Forget deletes the rows of idle keys.
	Lock, Forget trip.Step
	Reserve      statement.Func[gen.ReserveKeysParams, []gen.ReserveKeysRow]
}

// AddKeyRate gives each message a start time of its key's, or puts it off.
func AddKeyRate(c *Chain, settings KeyRate) {
	s := &keyRate{KeyRate: settings, chain: c, task: c.Loop.Task(reserving), pauses: map[int64]time.Duration{}}
	s.next = c.prepend(s)
	c.admit = func(m *ledger.Message) {
		c.Ledger.Seat(m)
		s.untimed = append(s.untimed, m)
	}
	c.Ledger.OnSettle(func(m *ledger.Message) {
		if m.Outcome.Brake {
			s.brake(m.Row.Key, m.Outcome.Delay)
		}
	})
}

type keyRate struct {
	KeyRate
	chain    *Chain
	next     func(*ledger.Call)
	task     *loop.Task
	untimed  []*ledger.Message
	timed    []timed                 // in order
	pauses   map[int64]time.Duration // that handlers asked for, and are yet to be stored
	forgetAt time.Time
}

type timed struct {
	*ledger.Message
	start, latest time.Time
}

// Turn passes on the messages whose time has come, and asks for times for the others.
func (s *keyRate) Turn() {
	l := s.chain.Loop
	for len(s.timed) > 0 && l.Due(s.timed[0].start) {
		if next := s.timed[0]; l.Now().After(next.latest) {
			s.untimed = append(s.untimed, next.Message)
		} else {
			s.next(next.Call())
		}
		s.timed = s.timed[1:]
	}
	if len(s.untimed)+len(s.pauses) == 0 || !s.task.Ready() {
		return
	}
	asked, pauses := s.untimed, s.pauses
	s.untimed, s.pauses = nil, map[int64]time.Duration{}
	byKey := map[int64][]*ledger.Message{}
	for key := range pauses {
		byKey[key] = nil
	}
	for _, m := range asked {
		byKey[m.Row.Key] = append(byKey[m.Row.Key], m)
	}
	var rows []gen.ReserveKeysRow
	s.task.Send(s.steps(byKey, pauses, &rows), func(report trip.Report, err error) {
		if err != nil {
			s.untimed = append(asked, s.untimed...)
			for _, key := range slices.Sorted(maps.Keys(pauses)) {
				s.brake(key, pauses[key])
			}
			return
		}
		s.chain.lead.observeClock(report)
		for _, row := range rows {
			s.time(byKey[row.Key], row)
		}
		slices.SortStableFunc(s.timed, func(a, b timed) int { return a.start.Compare(b.start) })
	})
}

func (s *keyRate) steps(byKey map[int64][]*ledger.Message, pauses map[int64]time.Duration, rows *[]gen.ReserveKeysRow) []trip.Step {
	args := gen.ReserveKeysParams{Lead: time.Duration(s.chain.lead.latency), Reach: keyReach, Declared: s.PerSecond, Keys: slices.Sorted(maps.Keys(byKey))}
	for _, key := range args.Keys {
		args.Wanted, args.Pauses = append(args.Wanted, int32(len(byKey[key]))), append(args.Pauses, pauses[key])
	}
	steps := []trip.Step{s.Lock, trip.Call(s.Reserve, args, rows)}
	if now := s.chain.Loop.Now(); now.After(s.forgetAt) {
		s.forgetAt, steps = now.Add(forgetEvery), append(steps, s.Forget)
	}
	return steps
}

// time gives the first of a key's messages their start times, and puts the others off.
func (s *keyRate) time(messages []*ledger.Message, row gen.ReserveKeysRow) {
	if _, braked := s.pauses[row.Key]; braked {
		s.untimed = append(s.untimed, messages...)
		return
	}
	c := s.chain
	first, later := c.lead.local(row.FirstAt), c.lead.local(row.LaterAt)
	for i, m := range messages {
		if beyond := i - int(row.Starts); beyond >= 0 {
			wait := later.Sub(c.Loop.Now()) + limit.After(beyond, row.FullRate).Truncate(keyLot) - keyLot
			c.Ledger.Settle(m, outcome.Outcome{State: outcome.Queued, Delay: max(wait, keyLot), Refund: true, Deferral: true})
			continue
		}
		start := first.Add(limit.After(i, row.PerSecond))
		s.timed = append(s.timed, timed{m, start, start.Add(limit.Lateness(row.PerSecond))})
	}
}

// brake takes back this worker's start times for a key, and has the key paused.
func (s *keyRate) brake(key int64, pause time.Duration) {
	s.pauses[key] = max(s.pauses[key], pause)
	s.timed = slices.DeleteFunc(s.timed, func(t timed) bool {
		if t.Row.Key == key {
			s.untimed = append(s.untimed, t.Message)
		}
		return t.Row.Key == key
	})
}

func (s *keyRate) giveBack(unwanted func(*ledger.Message) bool) {
	all := slices.Clone(s.untimed)
	for _, t := range s.timed {
		all = append(all, t.Message)
	}
	s.chain.Ledger.GiveBack(all, unwanted)
	s.untimed = slices.DeleteFunc(s.untimed, func(m *ledger.Message) bool { return m.Call() == nil })
	s.timed = slices.DeleteFunc(s.timed, func(t timed) bool { return t.Call() == nil })
}

func (s *keyRate) first() int { return 0 }
