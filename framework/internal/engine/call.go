package engine

import (
	"sync"
	"sync/atomic"
	"time"
)

// call is one call of the handler: a job or a batch. It takes one slot.
type call[M any] struct {
	jobs    []*job[M]
	cleared time.Time // when it had been claimed
	began   time.Time

	ctx callContext
	// locking is set once its transaction locks the rows, which then need no renewal.
	locking atomic.Bool
	// committed belongs to the handler's goroutine until the call is in the
	// mailbox. It is set if its transaction has stored the outcomes.
	committed bool
	unbegun   bool // so does this: its transaction could not begin, and no handler ran

	// Room for a call of one job, which spares two allocations.
	job     [1]*job[M]
	message [1]*Message[M]
}

func callOf[M any](j *job[M]) *call[M] {
	c := &call[M]{job: [1]*job[M]{j}}
	c.jobs = c.job[:]
	return c
}

func (c *call[M]) messages() []*Message[M] {
	messages := c.message[:0]
	for _, j := range c.jobs {
		messages = append(messages, &j.Message)
	}
	return messages
}

// mailbox carries calls from their handlers back to the runner.
type mailbox[M any] struct {
	signal chan struct{}
	mu     sync.Mutex
	calls  []*call[M]
}

func (m *mailbox[M]) put(c *call[M]) {
	m.mu.Lock()
	m.calls = append(m.calls, c)
	first := len(m.calls) == 1
	m.mu.Unlock()
	if first {
		signal(m.signal)
	}
}

func (m *mailbox[M]) take() []*call[M] {
	m.mu.Lock()
	defer m.mu.Unlock()
	taken := m.calls
	m.calls = nil
	return taken
}
