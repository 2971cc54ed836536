// Package loop is a queue's goroutine. It waits for events, gives each part a
// turn, and sleeps until the earliest time that a part has asked for. Parts do
// no I/O on it and never wait, so they need no locks.
package loop

import (
	"context"
	"log/slog"
	"math/rand/v2"
	"time"

	"github.com/qgen-go/qgen/framework/internal/trip"
)

// Part is one job of a queue's engine.
type Part interface {
	// Turn does what is due. It passes the times that it waits for to [Loop.Due].
	Turn()
}

// Parts take their turns in order.
type Parts []Part

// Turn gives each its turn.
func (all Parts) Turn() {
	for _, part := range all {
		part.Turn()
	}
}

// While gives parts their turns only while a condition is true.
func While(condition func() bool, parts ...Part) Part { return while{condition, parts} }

type while struct {
	condition func() bool
	parts     Parts
}

func (w while) Turn() {
	if w.condition() {
		w.parts.Turn()
	}
}

// Host runs what would block the loop. A worker's has goroutines and connections.
type Host interface {
	Go(func())
	// The others are called within Go.
	Run(ctx context.Context, kind *trip.Kind, steps ...trip.Step) (trip.Report, error)
	// RunChecked is Run, followed by checks that read the control tables. Those may be a trip of their own, after the commit.
	RunChecked(ctx context.Context, kind *trip.Kind, steps, checks []trip.Step) (trip.Report, error)
	Converse(ctx context.Context, kind *trip.Kind, first []trip.Step, then func() []trip.Step) (trip.Report, error)
	Transact(ctx context.Context, kind *trip.Kind, do trip.Step) error
}

// Loop runs the parts of one queue. Only Wake, Ask and the contexts are for other goroutines.
type Loop struct {
	Host Host
	Log  *slog.Logger
	Rand *rand.Rand
	// Running ends when the worker is told to stop, and Lasting when it has drained or given up.
	Running, Lasting context.Context
	// Watch hears of the end of each trip.
	Watch func(Purpose, trip.Report, error)

	end       context.CancelFunc
	parts     []Part
	tasks     []*Task
	now, wake time.Time
	pending   int // calls of Host.Go that have yet to report
	inbox     inbox
}

// New returns a loop with no parts.
func New(running context.Context, host Host, log *slog.Logger, random *rand.Rand) *Loop {
	l := &Loop{Host: host, Log: log, Rand: random, Running: running, Watch: func(Purpose, trip.Report, error) {}}
	l.Lasting, l.end = context.WithCancel(context.WithoutCancel(running))
	l.inbox.signal = make(chan struct{}, 1)
	return l
}

// Add appends parts. They take their turns in that order.
func (l *Loop) Add(parts ...Part) { l.parts = append(l.parts, parts...) }

// Now is the time at which this turn began.
func (l *Loop) Now() time.Time { return l.now }

// Due reports whether a time has come, and otherwise has the loop wake then.
func (l *Loop) Due(at time.Time) bool {
	if !at.After(l.now) {
		return true
	}
	if at.Before(l.wake) {
		l.wake = at
	}
	return false
}

// Again has the next turn follow this one at once.
func (l *Loop) Again() { l.wake = l.now }

// Quiet reports whether no trip is in flight.
func (l *Loop) Quiet() bool { return l.pending == 0 }

// End gives the parts no more turns, and cuts their trips short.
func (l *Loop) End() { l.end() }

// Hurry makes every task due.
func (l *Loop) Hurry() {
	for _, t := range l.tasks {
		t.At = time.Time{}
	}
}

// Run steps the loop by the machine's clock, until it has ended.
func (l *Loop) Run() {
	defer l.inbox.close()
	timer := time.NewTimer(0)
	defer timer.Stop()
	for stop := l.Running.Done(); ; {
		wake, over := l.Step(time.Now())
		if over {
			return
		}
		timer.Reset(time.Until(wake))
		select {
		case <-l.inbox.signal:
		case <-timer.C:
		case <-stop:
			stop = nil
		}
	}
}

// Step takes in the events so far, and gives each part a turn. The next step is due at wake, or after an event.
func (l *Loop) Step(now time.Time) (wake time.Time, over bool) {
	l.now, l.wake = now, now.Add(time.Hour)
	l.inbox.deliver()
	for i := 0; i < len(l.parts) && l.Lasting.Err() == nil; i++ {
		l.parts[i].Turn()
	}
	return l.wake, l.Lasting.Err() != nil && l.Quiet()
}

// Go has the host call do, and then calls what that returns on the loop.
func (l *Loop) Go(do func() (then func())) {
	l.pending++
	l.Host.Go(func() {
		then := do()
		l.inbox.post(func() {
			l.pending--
			then()
		})
	})
}

// Wake brings the next turn forward.
func (l *Loop) Wake() { l.inbox.wake() }

// Woken reports whether an event has come since it was last asked, for a caller of Step.
func (l *Loop) Woken() bool {
	select {
	case <-l.inbox.signal:
		return true
	default:
		return false
	}
}

// Ask calls look on the loop or, once that has ended, in its place. It fails if ctx ends first.
func Ask[T any](ctx context.Context, l *Loop, look func() T) (none T, err error) {
	answer := make(chan T, 1)
	l.inbox.post(func() {
		if ctx.Err() == nil {
			answer <- look()
		}
	})
	select {
	case got := <-answer:
		return got, nil
	case <-ctx.Done():
		return none, ctx.Err()
	}
}
