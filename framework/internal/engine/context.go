package engine

import (
	"context"
	"sync"
	"time"
)

// callContext is a handler's context. It makes a real one, with its timer, only
// when it is first looked at, which many handlers of small messages never do.
type callContext struct {
	parent   context.Context // never ends
	deadline time.Time       // zero for none

	mu        sync.Mutex
	made      context.Context
	stop      context.CancelFunc
	cancelled bool
}

func (c *callContext) real() context.Context {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.made != nil {
		return c.made
	}
	if c.deadline.IsZero() || c.cancelled {
		c.made, c.stop = context.WithCancel(c.parent)
	} else {
		c.made, c.stop = context.WithDeadline(c.parent, c.deadline)
	}
	if c.cancelled {
		c.stop()
	}
	return c.made
}

func (c *callContext) Deadline() (time.Time, bool) { return c.deadline, !c.deadline.IsZero() }
func (c *callContext) Done() <-chan struct{}       { return c.real().Done() }
func (c *callContext) Err() error                  { return c.real().Err() }
func (c *callContext) Value(key any) any           { return c.real().Value(key) }

func (c *callContext) cancel() {
	c.mu.Lock()
	c.cancelled = true
	stop := c.stop
	c.mu.Unlock()
	if stop != nil {
		stop()
	}
}
