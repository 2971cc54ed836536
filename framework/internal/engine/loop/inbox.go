package loop

import "sync"

// inbox carries events from other goroutines.
type inbox struct {
	signal chan struct{}

	mu     sync.Mutex
	events []func()
	closed bool // events then run where they are posted, under mu
}

func (in *inbox) post(event func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if in.closed {
		event()
		return
	}
	in.events = append(in.events, event)
	in.wake()
}

func (in *inbox) wake() {
	select {
	case in.signal <- struct{}{}:
	default:
	}
}

func (in *inbox) deliver() {
	in.mu.Lock()
	events := in.events
	in.events = nil
	in.mu.Unlock()
	for _, event := range events {
		event()
	}
}

func (in *inbox) close() {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, event := range in.events {
		event()
	}
	in.events, in.closed = nil, true
}
