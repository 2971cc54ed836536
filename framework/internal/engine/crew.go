package engine

import "sync"

// crew runs calls on as few goroutines as will start each without waiting for another.
//
// A goroutine that takes a call leaves another on its way for the next. Handlers
// that block thus get one each, and those that return at once share a few. That
// matters, as the garbage collector scans every stack and a new one has to grow.
type crew[M any] struct {
	handle func(*call[M])
	most   int // goroutines that stay for more

	mu      sync.Mutex
	waiting []*call[M]
	coming  bool // a goroutine has been woken or started, and has yet to look
	resting []chan struct{}
	closed  bool
}

func (w *crew[M]) add(c *call[M]) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.waiting = append(w.waiting, c)
	w.summon()
}

func (w *crew[M]) summon() {
	if w.coming || len(w.waiting) == 0 {
		return
	}
	w.coming = true
	if last := len(w.resting) - 1; last >= 0 {
		w.resting[last] <- struct{}{}
		w.resting = w.resting[:last]
	} else {
		go w.work()
	}
}

func (w *crew[M]) work() {
	wake := make(chan struct{}, 1)
	for summoned := true; summoned; _, summoned = <-wake {
		w.mu.Lock()
		for w.coming = false; len(w.waiting) > 0; w.mu.Lock() {
			c := w.waiting[0]
			w.waiting[0], w.waiting = nil, w.waiting[1:]
			w.summon()
			w.mu.Unlock()
			w.handle(c)
		}
		if w.closed || len(w.resting) >= w.most {
			close(wake)
		} else {
			w.resting = append(w.resting, wake)
		}
		w.mu.Unlock()
	}
}

// close ends the goroutines, each once it has no call.
func (w *crew[M]) close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, wake := range w.resting {
		close(wake)
	}
	w.resting, w.closed = nil, true
}
