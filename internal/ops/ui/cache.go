package ui

import (
	"context"
	"maps"
	"sync"
	"time"
)

const (
	// A value is read again after a second or, if that is longer, restFactor times what it took.
	restFactor = 5
	// shelfLife is how long past that a value may still stand in for one that is being read.
	shelfLife = 30 * time.Second
)

// cache shares dear reads between requests, and lets a page go on without one
// that is slow. A read can outlast its request, by at most readTimeout.
type cache[K comparable, V any] struct {
	slots chan struct{} // holds a token for each read under way

	mu      sync.Mutex // guards entries, and the fields of each
	entries map[K]*entry[V]
}

type entry[V any] struct {
	result  result[V]
	expires time.Time
	reading chan struct{} // closed when the read ends; nil if there is none
}

// result is a value, an error, or neither while the first read goes on.
type result[V any] struct {
	value V
	known bool
	err   error
}

func newCache[K comparable, V any](slots chan struct{}) *cache[K, V] {
	return &cache[K, V]{slots: slots, entries: map[K]*entry[V]{}}
}

// ask starts a read if one is due. The function that it returns waits for that
// until its context ends, and gives the newest result.
func (c *cache[K, V]) ask(key K, read func(context.Context) (V, error)) func(context.Context) result[V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	maps.DeleteFunc(c.entries, func(_ K, e *entry[V]) bool { return e.reading == nil && now.Sub(e.expires) > shelfLife })
	e := c.entries[key]
	if e == nil {
		e = &entry[V]{}
		c.entries[key] = e
	}
	if e.reading == nil && now.After(e.expires) {
		e.reading = make(chan struct{})
		go c.fill(e, read)
	}
	reading := e.reading
	return func(ctx context.Context) result[V] {
		if reading != nil {
			select {
			case <-reading:
			case <-ctx.Done():
			}
		}
		c.mu.Lock()
		defer c.mu.Unlock()
		return e.result
	}
}

func (c *cache[K, V]) fill(e *entry[V], read func(context.Context) (V, error)) {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	var r result[V]
	rest := time.Second
	select {
	case c.slots <- struct{}{}:
		began := time.Now()
		if r.value, r.err = read(ctx); r.err == nil {
			r.known, rest = true, max(rest, restFactor*time.Since(began))
		}
		<-c.slots
	case <-ctx.Done():
		r.err = ctx.Err()
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	close(e.reading)
	e.result, e.expires, e.reading = r, time.Now().Add(rest), nil
}

// forget drops some values, along with any reads of them that have begun.
func (c *cache[K, V]) forget(wrong func(K) bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	maps.DeleteFunc(c.entries, func(key K, _ *entry[V]) bool { return wrong(key) })
}
