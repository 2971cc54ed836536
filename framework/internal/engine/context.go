package engine

import (
	"context"
	"errors"
	"sync"
	"time"
)

// callContext is a handler's context. It makes a real one, with its timer, only
// when it is first looked at, which many handlers of small messages never do.
type callContext struct {
	parent context.Context // never ends

	mu        sync.Mutex
	deadline  time.Time // zero for none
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

func (c *callContext) Deadline() (time.Time, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.deadline, !c.deadline.IsZero()
}

func (c *callContext) Done() <-chan struct{} { return c.real().Done() }
func (c *callContext) Err() error            { return c.real().Err() }

type callKey struct{}

func (c *callContext) Value(key any) any {
	if key == (callKey{}) {
		return c
	}
	return c.real().Value(key)
}

// Retime gives a handler's context another time-out than its queue's, or with a
// negative one none. It keeps its values, and still ends if the worker or middleware ends it.
func Retime(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	interrupted, lifted := ctx, false
	if c, ok := ctx.Value(callKey{}).(*callContext); ok {
		given, _ := ctx.Deadline()
		queues, _ := c.Deadline()
		interrupted, lifted = c.lift(), given.Equal(queues)
	}
	free, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(interrupted, cancel)
	stopFollowing := context.AfterFunc(ctx, func() {
		if !lifted || !errors.Is(ctx.Err(), context.DeadlineExceeded) {
			cancel()
		}
	})
	expire := func() {}
	if timeout >= 0 {
		free, expire = context.WithTimeout(free, timeout)
	}
	return free, func() {
		stop()
		stopFollowing()
		expire()
		cancel()
	}
}

// lift takes the deadline away. Contexts that were derived before keep it.
func (c *callContext) lift() context.Context {
	c.real()
	c.mu.Lock()
	defer c.mu.Unlock()
	made, stop := context.WithCancel(c.parent)
	earlier := c.stop
	c.made, c.deadline, c.stop = made, time.Time{}, func() {
		earlier()
		stop()
	}
	if c.cancelled {
		stop()
	}
	return made
}

func (c *callContext) cancel() {
	c.mu.Lock()
	c.cancelled = true
	stop := c.stop
	c.mu.Unlock()
	if stop != nil {
		stop()
	}
}
