package dispatch

import (
	"fmt"
	"slices"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/dispatch/limit"
	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/sieve"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// Claiming is the purpose of a trip with a claim.
var Claiming = loop.Purpose{Name: "claim", Lane: trip.Prompt, Lasting: true, Vital: true}

const (
	// ClaimLife is how long, beyond the usual, a claim still counts as made just now.
	ClaimLife = 250 * time.Millisecond
	// claimParts is how many claims can share a group, and so be in flight at once.
	claimParts = 4
	// A row can be found locked busyTries times, and fail alone blockedTries times, before it is given back.
	busyTries, blockedTries = 10, 3
	busyWait                = 2 * time.Millisecond
)

// Claim is the last check before a handler starts, for at-most-once delivery and for cancel_unless.
type Claim struct {
	// Group is the most messages that are claimed and have not started.
	Group int
	// Launching counts the messages that have started, but whose goroutines have yet to run.
	Launching func() int
	Policy    outcome.Policy
	Lease     time.Duration
	// Open comes first in each trip.
	Open   trip.Step
	Shards []ClaimShard
}

// ClaimShard is the statement for one route.
type ClaimShard struct {
	Route *loop.Route
	Claim statement.Func[statement.Fence, []statement.Unclaimed]
}

// AddClaim has each call claimed just before it starts.
func AddClaim(c *Chain, settings Claim) {
	s := &claimer{Claim: settings, chain: c}
	for _, shard := range settings.Shards {
		s.shards = append(s.shards, &claimShard{ClaimShard: shard, claimer: s, task: shard.Route.Task(Claiming)})
	}
	s.next = c.prepend(s)
	c.put, c.lead.claims = s.line.push, true
}

// Probe is a claim of no rows, which shows whether the condition's tables and the privileges fit.
func (c Claim) Probe(shard int) []trip.Step {
	return []trip.Step{c.Open, trip.Call(c.Shards[shard].Claim, statement.Fence{}, new([]statement.Unclaimed))}
}

// claimer decides which calls to claim when.
type claimer struct {
	Claim
	chain    *Chain
	next     func(*ledger.Call)
	line     line // not yet asked for
	claiming []*ledger.Call
	shards   []*claimShard
	bound    claimBound
}

// asked is a message whose claim is not settled.
type asked struct {
	*ledger.Message
	call  *ledger.Call
	open  *int // such messages in its call
	tries int
}

func (s *claimer) Turn() {
	for _, shard := range s.shards {
		shard.retry()
	}
	for len(s.line.calls) > 0 {
		group := s.nextGroup()
		if len(group) == 0 {
			return
		}
		parts := make([][]*asked, len(s.shards))
		for _, call := range group {
			open := new(call.Len())
			for _, m := range call.Messages() {
				parts[m.Row.Shard] = append(parts[m.Row.Shard], &asked{Message: m, call: call, open: open})
			}
		}
		for i, part := range parts {
			s.shards[i].ask(part)
		}
	}
}

// nextGroup takes the calls that it is time to claim.
func (s *claimer) nextGroup() (group []*ledger.Call) {
	c := s.chain
	_, unpaced := c.pacer.(unpaced)
	claiming := c.Ledger.Count(ledger.Claiming)
	ahead, messages, n := c.starter.line.messages+claiming, 0, 0
	slots := c.atOnce() - c.Ledger.Calls(ledger.Running) - c.Ledger.Calls(ledger.Claiming) - len(c.starter.line.calls)
	unstarted := ahead + s.Launching()
	room := s.Group - unstarted
	if unstarted > 0 && room < s.Group/claimParts {
		if slots > 0 && s.startsSoon(ahead, s.line.first(), false) {
			s.bound.met(c.Loop, s.Group, time.Duration(c.lead.latency))
		}
		return nil
	}
	for _, call := range s.line.calls {
		if n >= slots || messages+call.Len() > room && unstarted+messages > 0 || !s.startsSoon(ahead+messages, call.Len(), n > 0) {
			break
		}
		messages, n = messages+call.Len(), n+1
	}
	// Without a rate to space them out, small groups wait for the claim in flight, and grow.
	if unpaced && claiming > 0 && messages < s.Group/claimParts && !s.troubled() {
		return nil
	}
	for range n {
		call := s.line.pop()
		c.Ledger.Move(call, ledger.Claiming)
		group, s.claiming = append(group, call), append(s.claiming, call)
	}
	return group
}

// troubled reports whether a claim is being tried again, which a small group should not wait for.
func (s *claimer) troubled() bool {
	return slices.ContainsFunc(s.shards, func(shard *claimShard) bool { return shard.again.Len() > 0 })
}

// startsSoon reports whether n messages that follow so many others have to be claimed
// now for their start time. Those that join a group can have a little longer to go.
func (s *claimer) startsSoon(ahead, n int, joining bool) bool {
	c := s.chain
	start, ok := c.pacer.startOf(ahead, n)
	at := start.Add(-c.lead.claim())
	if joining {
		return ok && at.Before(c.Loop.Now().Add(limit.Spacing/2))
	}
	return ok && c.Loop.Due(at)
}

// settled notes that a message is claimed or has left. With its last, a call goes on.
func (s *claimer) settled(a *asked) {
	if *a.open--; *a.open > 0 {
		return
	}
	i := slices.Index(s.claiming, a.call)
	if s.claiming = slices.Delete(s.claiming, i, i+1); a.call.Len() > 0 {
		c := s.chain
		if stale := c.Loop.Now().Add(ClaimLife + c.lead.total()); a.call.StartBy.IsZero() || stale.Before(a.call.StartBy) {
			a.call.StartBy = stale
		}
		c.Ledger.Move(a.call, ledger.Waiting)
		s.next(a.call)
	}
}

func (s *claimer) settle(a *asked, o outcome.Outcome) {
	s.chain.Ledger.Settle(a.Message, o)
	s.settled(a)
}

// drop gives a message back if it is unwanted, and reports whether it was.
func (s *claimer) drop(a *asked, unwanted func(*ledger.Message) bool) bool {
	if !unwanted(a.Message) {
		return false
	}
	s.settle(a, outcome.Release)
	return true
}

func (s *claimer) giveBack(unwanted func(*ledger.Message) bool) {
	s.line.giveBack(s.chain.Ledger, unwanted)
	for _, shard := range s.shards {
		shard.again.Remove(func(a *asked) bool { return s.drop(a, unwanted) })
	}
}

func (s *claimer) first() int {
	if len(s.claiming) > 0 {
		return s.claiming[0].Len()
	}
	return s.line.first()
}

// claimShard sends the claims of one shard. One that is in doubt can be made
// again: it finds the same tokens, and no handler has started.
type claimShard struct {
	ClaimShard
	claimer  *claimer
	task     *loop.Task
	again    sieve.Sieve[*asked]
	retrying bool
}

// ask claims messages for the first time, unless claims are failing.
func (s *claimShard) ask(part []*asked) {
	if s.again.Len() > 0 && s.task.At.After(s.Route.Loop().Now()) {
		s.again.Add(part...)
		s.retry()
	} else {
		s.send(part, func() {})
	}
}

func (s *claimShard) retry() {
	for !s.retrying && s.again.Len() > 0 && s.Route.Loop().Due(s.task.At) {
		s.retrying = true
		s.send(s.again.Next(), func() { s.retrying = false })
	}
}

func (s *claimShard) send(part []*asked, then func()) {
	c := s.claimer.chain
	part = slices.DeleteFunc(part, func(a *asked) bool {
		return s.claimer.drop(a, func(m *ledger.Message) bool { return !c.Ledger.Safe(m, c.Loop.Now()) })
	})
	if len(part) == 0 {
		then()
		c.Loop.Again()
		return
	}
	var fence statement.Fence
	for _, a := range part {
		fence.Add(a.ID, a.Lease.Token)
		a.Row.Place.Valid = a.Row.Place.Valid && !s.claimer.Policy.AtMostOnce // whose claim writes the row
	}
	var refused []statement.Unclaimed
	s.task.Send([]trip.Step{s.claimer.Open, trip.Call(s.Claim, fence, &refused)}, func(report trip.Report, err error) {
		if then(); err != nil {
			s.failed(part, err)
			return
		}
		c.lead.observe(report)
		s.claimed(part, refused)
	})
}

func (s *claimShard) claimed(part []*asked, refused []statement.Unclaimed) {
	byID := map[int64]statement.Unclaimed{}
	for _, row := range refused {
		byID[row.ID] = row
	}
	var busy []*asked
	for _, a := range part {
		row, missed := byID[a.ID]
		switch a.tries++; {
		case !missed:
			s.claimer.settled(a)
		case row.Cancelled && !a.Lease.Lost:
			a.Outcome.State = outcome.Cancelled
			s.claimer.chain.Ledger.Finish(a.Message, ledger.StoredApart)
			s.claimer.settled(a)
		case row.Busy && a.tries < busyTries:
			busy = append(busy, a)
			s.task.After(busyWait)
		default:
			s.claimer.settle(a, outcome.Release)
		}
	}
	s.again.Add(busy...)
}

func (s *claimShard) failed(part []*asked, err error) {
	c := s.claimer
	if s.Route.Down(err) { // to try these again would hold up the other shards'
		for _, a := range part {
			c.settle(a, outcome.Release)
		}
		return
	}
	verdict := sieve.Passing
	if !trip.SchemaFault(err) {
		verdict = s.again.Failed(part, err)
	}
	a := part[0]
	if verdict == sieve.Blocked {
		a.tries++
	}
	if verdict == sieve.Passing || verdict == sieve.Blocked && a.tries < blockedTries {
		for _, a := range part {
			a.InDoubt = a.InDoubt || trip.InDoubt(err) && !c.Policy.AtMostOnce
		}
		s.again.Add(part...)
		return
	}
	if s.task.After(0); verdict != sieve.Halved {
		c.settle(a, c.unclaimable(a.Message, err, verdict))
	}
}

// unclaimable gives the outcome of a message whose claim fails by itself.
func (s *claimer) unclaimable(m *ledger.Message, err error, verdict sieve.Verdict) outcome.Outcome {
	if verdict == sieve.Refused && s.Policy.RefusedFollowUp(err) {
		return outcome.Outcome{State: outcome.Cancelled, Refund: true} // only its condition gives it a follow-up here
	}
	if err = fmt.Errorf("its claim failed: %w", err); verdict == sieve.Blocked {
		err = &outcome.Request{Kind: outcome.Snooze, Delay: s.Lease, Err: err}
	}
	o := m.Judge(s.Policy.Unstarted(), err, false)
	m.Log(s.chain.Loop.Lasting, s.chain.Loop.Log, o)
	return o
}
