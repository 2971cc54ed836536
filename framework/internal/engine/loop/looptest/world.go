// Package looptest runs loops, their trips and their handlers on one thread and
// a clock of its own, so that a seed decides everything that happens.
package looptest

import (
	"cmp"
	"container/heap"
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/fetch/anchor"
)

// World is a clock and what is due on it.
type World struct {
	*rand.Rand
	now       time.Time
	events    events
	count     int // of events so far, which orders those that are due together
	processes []*Process
}

// New returns a world, which ends with the test.
func New(t testing.TB, seed uint64) *World {
	w := &World{Rand: rand.New(rand.NewPCG(seed, 0)), now: time.Unix(2e9, 0)}
	t.Cleanup(w.End)
	return w
}

// Seeds runs a test in so many worlds.
func Seeds(t *testing.T, n int, test func(*testing.T, *World)) {
	for seed := range uint64(n) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { test(t, New(t, seed)) })
	}
}

// End kills every process.
func (w *World) End() {
	for _, p := range w.processes {
		p.Kill()
		p.unwind()
	}
}

// Now is the time.
func (w *World) Now() time.Time { return w.now }

// Clock is the time as the database gives it.
func (w *World) Clock() anchor.Stamp { return anchor.Stamp(w.now.UnixMicro()) }

// Within draws a time of up to d.
func (w *World) Within(d time.Duration) time.Duration { return time.Duration(w.Int64N(int64(d) + 1)) }

// OneIn draws true once in so many times, and never for zero.
func (w *World) OneIn(n int) bool { return n > 0 && w.IntN(n) == 0 }

// After has something happen later.
func (w *World) After(d time.Duration, do func()) {
	w.count++
	heap.Push(&w.events, event{w.now.Add(max(d, 0)), w.count, do})
}

// Run lets time pass.
func (w *World) Run(d time.Duration) { w.Until(d, func() bool { return false }) }

// Until lets time pass until something is true, but for no longer than d. It reports whether that came.
func (w *World) Until(d time.Duration, done func() bool) bool {
	for _, p := range w.processes {
		p.stepSoon()
	}
	end := w.now.Add(d)
	for !done() {
		if len(w.events) == 0 || w.events[0].at.After(end) {
			w.now = end
			return false
		}
		next := heap.Pop(&w.events).(event)
		w.now = next.at
		next.do()
	}
	return true
}

type event struct {
	at    time.Time
	order int
	do    func()
}

type events []event

func (e events) Len() int { return len(e) }
func (e events) Less(i, j int) bool {
	return cmp.Or(e[i].at.Compare(e[j].at), cmp.Compare(e[i].order, e[j].order)) < 0
}
func (e events) Swap(i, j int) { e[i], e[j] = e[j], e[i] }
func (e *events) Push(x any)   { *e = append(*e, x.(event)) }
func (e *events) Pop() any {
	last := (*e)[len(*e)-1]
	*e = (*e)[:len(*e)-1]
	return last
}
