package telemetry

import (
	"context"
	"errors"
	"sync"
	"time"
)

const (
	freshFor    = 15 * time.Second // a reading is not repeated sooner, even if it failed
	usableFor   = 2 * time.Minute  // a reading stands in for a slow one until it is this old
	readTimeout = 30 * time.Second
)

// cache reads on demand, in a goroutine of its own, so that a slow database
// holds up no collection and collections do not add to its load.
type cache struct {
	read   func(context.Context) (reading, error)
	ctx    context.Context
	cancel context.CancelFunc

	mu      sync.Mutex
	pending chan struct{} // closed when the read under way ends; nil if there is none
	last    reading
	lastAt  time.Time
	err     error // of the last read, until get has returned it
}

func newCache(read func(context.Context) (reading, error)) *cache {
	c := &cache{read: read}
	c.ctx, c.cancel = context.WithCancel(context.Background())
	return c
}

// get returns a fresh reading or, if ctx ends first, the one before.
func (c *cache) get(ctx context.Context) (reading, error) {
	if pending := c.refresh(); pending != nil {
		select {
		case <-pending:
		case <-ctx.Done():
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	switch err := c.err; {
	case c.ctx.Err() != nil:
		return reading{}, nil
	case time.Since(c.lastAt) > usableFor:
		return reading{}, errors.New("the database has not answered yet, or Config.Pool has no free connection")
	default:
		c.err = nil
		return c.last, err
	}
}

// refresh starts a read if one is due, and returns the channel of any that is under way.
func (c *cache) refresh() <-chan struct{} {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pending != nil || c.ctx.Err() != nil || time.Since(c.lastAt) < freshFor {
		return c.pending
	}
	c.pending = make(chan struct{})
	go func() {
		ctx, cancel := context.WithTimeout(c.ctx, readTimeout)
		defer cancel()
		r, err := c.read(ctx)
		c.mu.Lock()
		defer c.mu.Unlock()
		close(c.pending)
		c.pending, c.last, c.lastAt, c.err = nil, r, time.Now(), err
	}()
	return c.pending
}

// close ends any read, and waits for that.
func (c *cache) close() {
	c.cancel()
	if pending := c.refresh(); pending != nil {
		<-pending
	}
}
