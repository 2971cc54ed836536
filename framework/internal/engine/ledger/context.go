package ledger

import (
	"context"
	"errors"
	"sync"
	"time"
)

// Context is a handler's context. It makes a real one, with its timer, only
// when it is first looked at, which many handlers of small messages never do.
type Context struct {
	parent context.Context // never ends

	mu        sync.Mutex
	deadline  time.Time // zero for none
	made      context.Context
	stop      context.CancelFunc
	cancelled bool
}

// Begin gives it a parent that never ends, and a time-out from now unless that is zero.
func (c *Context) Begin(parent context.Context, now time.Time, timeout time.Duration) {
	if c.parent = parent; timeout > 0 {
		c.deadline = now.Add(timeout)
	}
}

// interrupt cancels it, and reports whether it had not ended yet.
func (c *Context) interrupt() bool {
	running := c.Err() == nil
	if running {
		c.End()
	}
	return running
}

func (c *Context) real() context.Context {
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

// Deadline implements [context.Context].
func (c *Context) Deadline() (time.Time, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.deadline, !c.deadline.IsZero()
}

// Done implements [context.Context].
func (c *Context) Done() <-chan struct{} { return c.real().Done() }

// Err implements [context.Context].
func (c *Context) Err() error { return c.real().Err() }

type callKey struct{}

// Value implements [context.Context].
func (c *Context) Value(key any) any {
	if key == (callKey{}) {
		return c
	}
	return c.real().Value(key)
}

// Retime gives a handler's context another time-out than its queue's, or with a
// negative one none. It keeps its values, and still ends if the worker or middleware ends it.
func Retime(ctx context.Context, timeout time.Duration) (context.Context, context.CancelFunc) {
	interrupted, lifted := ctx, false
	if c, ok := ctx.Value(callKey{}).(*Context); ok {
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
func (c *Context) lift() context.Context {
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

// End cancels it.
func (c *Context) End() {
	c.mu.Lock()
	c.cancelled = true
	stop := c.stop
	c.mu.Unlock()
	if stop != nil {
		stop()
	}
}
