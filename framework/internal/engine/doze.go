package engine

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/qgen-go/qgen/framework/internal/anchor"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

const (
	// leastDozers is how many queues a worker needs for it to pay to watch them together.
	leastDozers = 4
	// dozePolls is how many of its own polls an empty queue leaves out.
	dozePolls = 30
)

// lookout polls a worker's empty queues in one trip, so that they need make none.
// It looks from the head of each due index, and so misses nothing.
type lookout struct {
	mu     sync.Mutex
	dozers map[string]dozer // by queue
}

type dozer interface {
	// glance gives steps, and what tells afterwards whether they found a message. Any goroutine can call it.
	glance() (steps []trip.Step, found func() bool)
	hint()
}

func (l *lookout) set(queue string, d dozer) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if delete(l.dozers, queue); d != nil {
		l.dozers[queue] = d
	}
}

func (s *shared) watch(ctx context.Context) {
	var kind trip.Kind
	ticker := time.NewTicker(s.PollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		s.lookout.mu.Lock()
		dozers := slices.Collect(maps.Values(s.lookout.dozers))
		s.lookout.mu.Unlock()
		if len(dozers) == 0 {
			continue
		}
		var all []trip.Step
		found := make([]func() bool, len(dozers))
		for i, d := range dozers {
			var steps []trip.Step
			steps, found[i] = d.glance()
			all = append(all, steps...)
		}
		// After an error each looks for itself, and reports what it meets.
		_, err := s.conns.Run(ctx, &kind, all...)
		for i, d := range dozers {
			if err != nil || found[i]() {
				d.hint()
			}
		}
	}
}

// glance looks for a message that is due, leased or not, or soon will be.
func (r *shard[M]) glance() (steps []trip.Step, found func() bool) {
	levels := max(r.Options.Priorities, 1)
	due, soon := make([][]statement.Live, levels), make([][]statement.Due, levels)
	for level := range levels {
		all := statement.SpanOf(level, anchor.Span{From: anchor.Head, Until: anchor.Dusk})
		steps = append(steps, trip.Call(r.Statements.Sweep, statement.Sweep{Span: all, Limit: 1}, &due[level]), r.peekStep(level, &soon[level]))
	}
	return steps, func() bool { return len(slices.Concat(due...))+len(slices.Concat(soon...)) > 0 }
}

// rest lengthens the pauses of a shard that is down to polling, after a sweep has found nothing in it.
func (r *shard[M]) rest(cheaply bool) {
	switch {
	case !r.planner.Idle():
	case len(r.shards) > 1:
		r.sweeps.Rest(r.now.Add(r.slowness * time.Second))
	case cheaply && r.worker.lookout != nil && len(r.held.all) == 0:
		r.dozing = true
		r.planner.Pace.Doze(dozePolls)
		r.sweeps.Rest(r.now.Add((dozePolls + 1) * r.worker.PollInterval))
		r.worker.lookout.set(r.Name, r)
	}
}

// stir ends a doze, once a receive has.
func (r *shard[M]) stir() {
	if r.dozing {
		r.dozing = false
		r.worker.lookout.set(r.Name, nil)
		r.sweeps.NoLaterThan(r.now)
	}
}
