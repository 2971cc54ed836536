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

func (l *lookout) watched() map[string]dozer {
	l.mu.Lock()
	defer l.mu.Unlock()
	return maps.Clone(l.dozers)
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
		done := make(chan struct{})
		go func() {
			defer close(done)
			s.look(ctx, &kind)
		}()
		for out := true; out; {
			select {
			case <-done:
				out = false
			case <-ticker.C: // the trip is held up, so each polls for itself
				for _, d := range s.lookout.watched() {
					d.hint()
				}
			}
		}
	}
}

// look makes one trip for all dozers. It waits for no lock: it holds those of
// other tables, and so could deadlock with a migration.
func (s *shared) look(ctx context.Context, kind *trip.Kind) {
	dozers := s.lookout.watched()
	if len(dozers) == 0 {
		return
	}
	all, found := []trip.Step{trip.Impatient}, map[string]func() bool{}
	for queue, d := range dozers {
		var steps []trip.Step
		steps, found[queue] = d.glance()
		all = append(all, steps...)
	}
	_, err := s.conns.Run(ctx, kind, all...)
	for queue, d := range dozers {
		if err != nil {
			// Each looks for itself and reports what it meets. Only the healthy come back.
			s.lookout.set(queue, nil)
		}
		if err != nil || found[queue]() {
			d.hint()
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
		r.planner.Pace.Doze(1) // a rewind sets no pause of its own
		r.worker.lookout.set(r.Name, nil)
		r.sweeps.NoLaterThan(r.now)
	}
}
