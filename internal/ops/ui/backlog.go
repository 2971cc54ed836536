package ui

import (
	"maps"
	"sync"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// backlog remembers the counts that pages have shown, since the database keeps
// no history of them. It holds one sample for each step of each span.
type backlog struct {
	mu     sync.Mutex
	trails map[trailKey]*trail
}

type trailKey struct {
	queueKey
	span span
}

// trail is a ring, in which a sample is at its step's number modulo steps.
type trail struct {
	samples [steps]sample
	last    time.Time
}

type sample struct {
	step        int64 // since the epoch; zero if there is no sample
	ready, held admin.Count
}

func (sp span) stepAt(t time.Time) int64 { return t.UnixNano() / int64(sp.step) }

func (b *backlog) record(key queueKey, now time.Time, counts map[admin.State]admin.Count) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.trails == nil {
		b.trails = map[trailKey]*trail{}
	}
	for _, sp := range spans {
		t := b.trails[trailKey{key, sp}]
		if t == nil {
			maps.DeleteFunc(b.trails, func(k trailKey, t *trail) bool { return now.Sub(t.last) > steps*k.span.step })
			t = &trail{}
			b.trails[trailKey{key, sp}] = t
		}
		step := sp.stepAt(now)
		t.samples[step%steps], t.last = sample{step, counts[admin.Ready], sum(counts[admin.Delayed], counts[admin.Blocked])}, now
	}
}

// recent returns a span's samples, the oldest first.
func (b *backlog) recent(key queueKey, now time.Time, sp span) (samples [steps]sample) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if t := b.trails[trailKey{key, sp}]; t != nil {
		for i := range samples {
			if step := sp.stepAt(now) - int64(steps-1-i); t.samples[step%steps].step == step {
				samples[i] = t.samples[step%steps]
			}
		}
	}
	return samples
}

func sum(counts ...admin.Count) (total admin.Count) {
	for _, c := range counts {
		total = admin.Count{N: total.N + c.N, Estimated: total.Estimated || c.Estimated}
	}
	return total
}
