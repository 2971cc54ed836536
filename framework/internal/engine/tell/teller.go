package tell

import (
	"context"
	"log/slog"
	"runtime/debug"
	"sync"
	"time"

	"github.com/qgen-go/qgen/framework/internal/outcome"
)

// logEvery is the least time between two lines that count drops.
const logEvery = 10 * time.Second

// Teller calls a function with each outcome of a worker's queues, one at a time.
type Teller struct {
	hear     func(context.Context, Outcome)
	log      *slog.Logger
	dropping chan struct{} // signalled while there are drops to log
	told     chan struct{} // closed once the last call has returned

	mu      sync.Mutex // never held during a call
	changed sync.Cond
	backlog backlog
	// ended is set once no more outcomes can come, and hurried once there may be no time for all.
	ended, hurried bool
}

// New returns a teller, which keeps outcomes until it is run.
func New(hear func(context.Context, Outcome), log *slog.Logger) *Teller {
	t := &Teller{hear: hear, log: log, dropping: make(chan struct{}, 1), told: make(chan struct{})}
	t.changed.L = &t.mu
	return t
}

func (t *Teller) change(do func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	do()
	t.changed.Signal()
}

// add never waits for a call.
func (t *Teller) add(o Outcome) {
	t.change(func() {
		if t.backlog.add(o); t.backlog.dropped != (dropped{}) {
			select {
			case t.dropping <- struct{}{}:
			default:
			}
		}
	})
}

// Run tells until drained is closed and nothing waits, and for at most timeout after running
// has ended. It leaves a call that has not returned by then to its cancelled context.
func (t *Teller) Run(running context.Context, drained <-chan struct{}, timeout time.Duration) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(running))
	defer cancel()
	defer t.logDrops()
	defer t.change(func() {
		t.ended = true
		t.backlog.abandon()
	})
	go t.tell(ctx)

	var quiet, hurry, over <-chan time.Time
	for stop, dropping, late := running.Done(), t.dropping, false; drained != nil || !late; {
		select {
		case <-t.told:
			return
		case <-dropping:
			t.logDrops()
			dropping, quiet = nil, time.After(logEvery)
		case <-quiet:
			dropping = t.dropping
		case <-stop:
			stop, hurry, over = nil, time.After(timeout/4), time.After(timeout)
		case <-hurry:
			t.change(func() { t.hurried = true })
		case <-drained:
			drained = nil
			t.change(func() { t.ended = true })
		case <-over:
			late = true // the queues end at about the same time, and what they add last is to be counted
		}
	}
	t.log.Warn("qgen: Config.OnOutcome has not caught up within DrainTimeout; cancelling its context")
}

func (t *Teller) logDrops() {
	var d dropped
	t.change(func() { d, t.backlog.dropped = t.backlog.dropped, dropped{} })
	if d != (dropped{}) {
		t.log.Warn("qgen: Config.OnOutcome is too slow, and has not heard of some outcomes; they are stored all the same", "successes", d.routine, "failures", d.failures)
	}
}

// next waits for an outcome, and reports false after the last.
func (t *Teller) next() (Outcome, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for {
		if o, ok := t.backlog.next(t.hurried); ok || t.ended {
			return o, ok
		}
		t.changed.Wait()
	}
}

// tell makes the calls. If one ends its goroutine, by a panic or by runtime.Goexit, another goes on.
func (t *Teller) tell(ctx context.Context) {
	o, calling := t.next()
	defer func() {
		if !calling {
			close(t.told)
			return
		}
		cause := "it called runtime.Goexit"
		if recovered := recover(); recovered != nil {
			cause = outcome.Text(outcome.NewPanic(recovered, debug.Stack()))
		}
		t.log.Error("qgen: Config.OnOutcome did not return", "queue", o.Queue, "id", o.ID, "error", cause)
		go t.tell(ctx)
	}()
	for ; calling; o, calling = t.next() {
		t.hear(ctx, o)
	}
}
