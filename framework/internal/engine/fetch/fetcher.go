// Package fetch leases messages. It decides how many a queue has room for, and its
// subpackages when to receive and from where: the anchor, the wave and the pace.
package fetch

import (
	"math"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch/plan"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/statement"
)

const (
	// budgetPoll is how often a queue looks whether another has made room in bytes.
	budgetPoll = 20 * time.Millisecond
	// briefRewind is the longest that a rewind can take for the draws also to wait for the next receive, which may find a retry.
	briefRewind = 100 * time.Millisecond
)

// Room is the way from a lease to the handler.
type Room interface {
	// Free is how many more messages it can take, beside so many calls that are on their way.
	Free(calls int) int
	// Worth reports whether to receive now for so many.
	Worth(free int) bool
	// Receiving is called as a receive begins.
	Receiving()
}

// draws is a fair queue's way to its messages, beside the receives.
type draws interface {
	// turn starts those that are due.
	turn()
	// passedOver hears that a receive has kept slots from them, and not filled those. They are then owed the next turn, until one starts.
	passedOver()
	owed() bool
	// reserved is how many slots those in flight may fill.
	reserved() int
	// pending reports whether more messages are likely to be there.
	pending() bool
	width() int
	resize(slots int)
}

type noDraws struct{}

func (noDraws) turn()         {}
func (noDraws) passedOver()   {}
func (noDraws) owed() bool    { return false }
func (noDraws) reserved() int { return 0 }
func (noDraws) pending() bool { return false }
func (noDraws) width() int    { return 0 }
func (noDraws) resize(int)    {}

// Fetcher shares a queue's free slots among its shards.
type Fetcher struct {
	Shards []*Shard
	// Share is how many more messages the worker's other queues leave it, beside so many calls that are on their way.
	Share func(calls int) int

	intake  *Intake
	room    Room
	spread  plan.Spread
	draws   draws
	backlog int // the most outcomes that may be unstored
	alone   int // receives of a single message in flight
	begun   int // receives
}

// New returns the fetcher of a queue. With reruns, a message can be due again whatever its outcome.
func New(intake *Intake, room Room, shards []*Shard, backlog int, reruns bool) *Fetcher {
	f := &Fetcher{Shards: shards, intake: intake, room: room, draws: noDraws{}, backlog: backlog, Share: func(int) int { return math.MaxInt }}
	for _, s := range shards {
		f.spread.Planners = append(f.spread.Planners, s.Planner)
	}
	intake.Ledger.OnLeave(func(m *ledger.Message, fate ledger.Fate) {
		intake.Budget.Free(m.Row.Bytes)
		switch planner := shards[m.Row.Shard].Planner; {
		case fate == ledger.Lost:
		case !m.Ends() && m.Outcome.Delay == 0:
			planner.Anchors[m.Row.Level].Owe(anchor.Span{From: m.Position(), Until: m.Row.Due})
		case m.Outcome.Awaits != "":
			planner.Pace.Stir(intake.Loop.Now()) // it is due at once if it was woken while it ran
		case m.Outcome.Delay > 0 || reruns:
			planner.Pace.Hint(intake.Loop.Now()) // the next receives find out when it is due
		}
	})
	return f
}

// Hint says that any shard may have new messages. Any goroutine can call it.
func (f *Fetcher) Hint() {
	for _, s := range f.Shards {
		s.Hint()
	}
}

// Width is how many receives may be in flight at once.
func (f *Fetcher) Width() int { return max(f.spread.Width(), f.draws.width()) }

// Coming reports whether more messages are on their way, from a backlog.
func (f *Fetcher) Coming() bool { return f.flowing() && f.free()+f.draws.reserved() > 0 }

func (f *Fetcher) flowing() bool { return f.spread.Flowing() || f.draws.pending() }

// Resize takes in how many messages the queue's slots now hold, and how many outcomes may be unstored.
func (f *Fetcher) Resize(messages, backlog int) {
	f.backlog = backlog
	f.draws.resize(messages)
	for _, s := range f.Shards {
		s.Planner.Resize(messages)
	}
}

// Demand is what a queue is receiving, and what it would if its worker had no other.
type Demand struct {
	Begun int // receives so far
	// Messages are on their way, as are Calls of one message.
	Messages, Calls int
	// Room is how many more it can take. They are Wanted if a receive is due, or is to follow those in flight.
	Room   int
	Wanted bool
	// Backlog is set if they are likely to be there.
	Backlog bool
}

// Demand says what it needs now.
func (f *Fetcher) Demand() Demand {
	f.takeHints()
	l, free := f.intake.Loop, f.ownFree()-f.draws.reserved()
	d := Demand{Begun: f.begun, Messages: f.draws.reserved() - f.spread.Unreserved(0), Calls: f.alone, Room: max(0, f.spread.Unreserved(free)), Backlog: f.flowing()}
	_, at, ok := f.spread.Due(l.Now(), free)
	d.Wanted = ok && l.Due(at) || d.Backlog && d.Messages > 0 || f.draws.pending()
	return d
}

// free is how many more messages the queue can take, beside those that are being drawn.
func (f *Fetcher) free() int { return min(f.ownFree(), f.Share(f.alone)) - f.draws.reserved() }

// ownFree is free but for the worker's other queues.
func (f *Fetcher) ownFree() int {
	held, l := f.intake.Ledger, f.intake.Loop
	unstored := held.Count(ledger.Recording)
	for i, s := range f.Shards {
		if s.Route.Failing() { // it gives no more messages, and must not stop the others
			unstored -= held.RecordingIn(i)
		}
	}
	if unstored > f.backlog {
		return 0 // a crash would repeat all of these
	}
	if held.Bytes() > 0 && f.intake.Budget.Spent() {
		l.Due(l.Now().Add(budgetPoll))
		return 0
	}
	return f.room.Free(f.alone)
}

func (f *Fetcher) takeHints() {
	for _, s := range f.Shards {
		if s.hinted.Load() && s.hinted.Swap(false) {
			s.hint(f.intake.Loop.Now())
		}
	}
}

// Turn starts the receives that are due, and then the draws. While trips are slow, a receive is
// always due and can keep every free slot. So once one has found too little, the draws go first.
func (f *Fetcher) Turn() {
	if f.takeHints(); f.draws.owed() {
		f.draws.turn()
	}
	f.receive()
	f.draws.turn()
}

func (f *Fetcher) receive() {
	for l := f.intake.Loop; ; {
		free := f.free()
		next, at, ok := f.spread.Due(l.Now(), free)
		if !ok || !l.Due(at) || !f.room.Worth(f.spread.Unreserved(free)) {
			return
		}
		f.room.Receiving()
		f.begun++
		p, began := f.spread.Begin(l.Now(), next, free), l.Now()
		f.Shards[next].receive(p, func(got plan.Result) {
			f.spread.Finish(l.Now(), next, p, got)
			if got.Locked < p.Limit && (!p.Rewinds() || l.Now().Sub(began) > briefRewind) {
				f.draws.passedOver()
			}
		})
		f.intake.Tally.WidestWave = max(f.intake.Tally.WidestWave, int64(f.spread.Width()))
	}
}

// HasRoom reports whether one more message can be received now.
func (f *Fetcher) HasRoom() bool { return f.spread.Unreserved(f.free()) > 0 }

// ReceiveSuspect leases the one message at a position, which ordinary receives pass over.
func (f *Fetcher) ReceiveSuspect(s *Shard, level int, at anchor.Position, then func(held bool, err error)) {
	args := f.intake.ask(1)
	args.Add(statement.SpanOf(level, anchor.Span{From: at, Until: at.Due}))
	args.Suspects = true
	f.alone, f.begun = f.alone+1, f.begun+1
	s.lease(args, nil, func(got *receipt, err error) {
		f.alone--
		then(got.held > 0, err)
	})
}
