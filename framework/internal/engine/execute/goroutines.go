package execute

import (
	"sync"

	"github.com/qgen-go/qgen/framework/internal/engine/ledger"
	"github.com/qgen-go/qgen/framework/internal/fifo"
)

// Goroutines runs calls on as few goroutines as will start each without waiting for another.
//
// A goroutine that takes a call leaves another on its way for the next. Handlers
// that block thus get one each, and those that return at once share a few. That
// matters, as the garbage collector scans every stack and a new one has to grow.
type Goroutines struct {
	Most int // that stay for more

	mu      sync.Mutex
	waiting fifo.Line[launch]
	coming  bool // a goroutine has been woken or started, and has yet to look
	resting []chan struct{}
	closed  bool
}

type launch struct {
	call *ledger.Call
	run  func(*ledger.Call)
}

// Launch has run called with c.
func (g *Goroutines) Launch(c *ledger.Call, run func(*ledger.Call)) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.waiting.Push(launch{c, run})
	g.summon()
}

func (g *Goroutines) summon() {
	if g.coming || g.waiting.Len() == 0 {
		return
	}
	g.coming = true
	if last := len(g.resting) - 1; last >= 0 {
		g.resting[last] <- struct{}{}
		g.resting = g.resting[:last]
	} else {
		go g.work()
	}
}

func (g *Goroutines) work() {
	wake := make(chan struct{}, 1)
	for summoned := true; summoned; _, summoned = <-wake {
		g.mu.Lock()
		for g.coming = false; g.waiting.Len() > 0; g.mu.Lock() {
			next := g.waiting.Pop()
			g.summon()
			g.mu.Unlock()
			next.run(next.call)
		}
		if g.closed || len(g.resting) >= g.Most {
			close(wake)
		} else {
			g.resting = append(g.resting, wake)
		}
		g.mu.Unlock()
	}
}

// Close ends the goroutines, each once it has no call.
func (g *Goroutines) Close() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, wake := range g.resting {
		close(wake)
	}
	g.resting, g.closed = nil, true
}
