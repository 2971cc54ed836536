package fetch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

const (
	// SharedFrom is how many queues a worker needs for it to pay to poll them together.
	SharedFrom = 4
	// skippedPolls is how many of its own polls a queue in the shared poll leaves out.
	skippedPolls = 30
)

// SharedPoll polls a worker's empty queues in one trip, so that they need make none.
// It looks from the head of each due index, and so misses nothing.
type SharedPoll struct {
	Interval time.Duration

	mu      sync.Mutex
	members map[*Idler]bool
}

func (p *SharedPoll) set(member *Idler, in bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.members == nil {
		p.members = map[*Idler]bool{}
	}
	if delete(p.members, member); in {
		p.members[member] = true
	}
}

func (p *SharedPoll) list() []*Idler {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Collect(maps.Keys(p.members))
}

// Run polls until ctx ends.
func (p *SharedPoll) Run(ctx context.Context, host loop.Host) {
	var kind trip.Kind
	ticker := time.NewTicker(p.Interval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		done := make(chan struct{})
		host.Go(func() {
			defer close(done)
			p.look(ctx, host, &kind)
		})
		for out := true; out; {
			select {
			case <-done:
				out = false
			case <-ticker.C: // the trip is held up, so each polls for itself
				for _, member := range p.list() {
					member.shard.Hint()
				}
			}
		}
	}
}

// look makes one trip for all members. It waits for no lock: it holds those of
// other tables, and so could deadlock with a migration.
func (p *SharedPoll) look(ctx context.Context, host loop.Host, kind *trip.Kind) {
	members := p.list()
	if len(members) == 0 {
		return
	}
	all, found := []trip.Step{trip.Impatient}, make([]func() bool, len(members))
	for i, member := range members {
		var steps []trip.Step
		steps, found[i] = member.look()
		all = append(all, steps...)
	}
	_, err := host.Run(ctx, kind, all...)
	for i, member := range members {
		if err != nil {
			// Each looks for itself and reports what it meets. Only the healthy come back.
			p.set(member, false)
		}
		if err != nil || found[i]() {
			member.shard.Hint()
		}
	}
}

// Idler moves a queue without shards into the shared poll while it is empty, and out again.
type Idler struct {
	poll   *SharedPoll
	shard  *Shard
	sweep  statement.Func[statement.Sweep, []statement.Live]
	levels int
	joined bool
}

// Member lets a shard take part.
func (p *SharedPoll) Member(s *Shard, sweep statement.Func[statement.Sweep, []statement.Live]) *Idler {
	member := &Idler{poll: p, shard: s, sweep: sweep, levels: len(s.Planner.Anchors)}
	s.Received = member.leave
	return member
}

// Empty follows a sweep that found nothing. Only a queue whose head sweeps are cheap joins.
func (m *Idler) Empty(cheap bool) {
	if s := m.shard; cheap && s.Planner.Idle() && len(s.intake.Ledger.All()) == 0 {
		m.joined = true
		s.Planner.Pace.Skip(skippedPolls)
		s.Sweeps.Rest(s.Route.Loop().Now().Add((skippedPolls + 1) * m.poll.Interval))
		m.poll.set(m, true)
	}
}

func (m *Idler) leave() {
	if m.joined {
		m.joined = false
		m.shard.Planner.Pace.Skip(1) // a rewind sets no pause of its own
		m.poll.set(m, false)
		m.shard.Sweeps.NoLaterThan(m.shard.Route.Loop().Now())
	}
}

// look gives steps that look for a message that is due, leased or not, or soon will be. Any goroutine can call it.
func (m *Idler) look() (steps []trip.Step, found func() bool) {
	due, soon := make([][]statement.Live, m.levels), make([][]statement.Due, m.levels)
	for level := range m.levels {
		all := statement.SpanOf(level, anchor.Span{From: anchor.Head, Until: anchor.Dusk})
		steps = append(steps, trip.Call(m.sweep, statement.Sweep{Span: all, Limit: 1}, &due[level]), m.shard.peek(level, &soon[level]))
	}
	return steps, func() bool { return len(slices.Concat(due...))+len(slices.Concat(soon...)) > 0 }
}
