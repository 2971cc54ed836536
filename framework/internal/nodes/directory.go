// Package nodes knows which node of a Citus cluster holds each shard, and keeps connections to those that can be reached.
//
// Each node that has Citus's metadata routes any statement to the right place, so a placement that
// is out of date costs only a hop. A node that has left the cluster is not told of later moves, so
// placements are trusted for only a few seconds.
package nodes

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/store/figures"
	"github.com/qgen-go/qgen/internal/store/shard"
)

const (
	// Placements are read again when they are used at an age of refreshAfter, and are not used from an age of trustedFor.
	refreshAfter = 2 * time.Second
	trustedFor   = 5 * time.Second
	usualConns   = 8
)

// Options are the user's.
type Options struct {
	Address  func(node string) string
	MaxConns int
}

// Conns are the connections to one node.
type Conns interface {
	Ping(context.Context) error
	Close()
}

// Settings are what a directory needs.
type Settings[C Conns] struct {
	Options
	Namespace string
	Log       *slog.Logger
	// Like is the pool whose settings connections to nodes take.
	Like *pgxpool.Pool
	// Coordinator runs steps there, as one trip.
	Coordinator func(context.Context, ...trip.Step) error
	Open        func(*pgxpool.Config) (C, error)
}

// Directory follows the shards of one namespace. It does nothing unless it is asked, and never makes a caller wait.
type Directory[C Conns] struct {
	settings Settings[C]
	ctx      context.Context
	cancel   context.CancelFunc
	working  sync.WaitGroup

	mu         sync.Mutex
	placements map[string][]placement // by queue
	readAt     time.Time              // when those were asked for
	askedAt    time.Time              // of the last attempt
	reading    bool
	contacts   map[string]*contact[C] // by the node's name
}

// contact is where a directory stands with one node.
type contact[C Conns] struct {
	node    *Node[C] // nil unless it is in use
	calling bool     // it is being reached or confirmed
	closing bool     // its last connections are, which count against the limit
	trouble error    // why it is not
}

// Node is one that has been reached.
type Node[C Conns] struct {
	Conns C

	name, address string
	server        *atomic.Pointer[string] // the identity of the one that its connections lead to
	directory     *Directory[C]
}

// Follow returns a directory, which works until ctx ends or it is closed.
func Follow[C Conns](ctx context.Context, s Settings[C]) *Directory[C] {
	s.MaxConns = max(cmp.Or(s.MaxConns, usualConns), trip.MinConns)
	if s.Address == nil {
		s.Address = func(node string) string { return node }
	}
	d := &Directory[C]{settings: s, contacts: map[string]*contact[C]{}}
	d.ctx, d.cancel = context.WithCancel(ctx)
	context.AfterFunc(d.ctx, d.Close)
	d.mu.Lock()
	defer d.mu.Unlock()
	d.refresh()
	return d
}

// Close closes the connections, each once it is not in use.
func (d *Directory[C]) Close() {
	d.cancel()
	d.mu.Lock()
	for name := range d.contacts {
		d.forget(name)
	}
	d.mu.Unlock()
	d.working.Wait()
}

// Holder returns the node that holds a shard, or nil if its statements are to go through the coordinator.
func (d *Directory[C]) Holder(queue string, shard int32) *Node[C] {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.holder(d.trusted(queue), shard)
}

// Any picks one of a queue's shards at random, among those whose nodes are in use. It returns that node, or nil, and all that it holds of them.
func (d *Directory[C]) Any(queue string, shards []int32) (node *Node[C], held []int32) {
	holders := make([]*Node[C], len(shards))
	d.mu.Lock()
	placements := d.trusted(queue)
	for i, shard := range shards {
		holders[i] = d.holder(placements, shard)
	}
	d.mu.Unlock()
	reached := slices.DeleteFunc(slices.Clone(holders), func(n *Node[C]) bool { return n == nil })
	if len(reached) == 0 {
		return nil, nil
	}
	node = reached[rand.IntN(len(reached))]
	for i, shard := range shards {
		if holders[i] == node {
			held = append(held, shard)
		}
	}
	return node, held
}

// Reached returns the nodes that are in use.
func (d *Directory[C]) Reached() (nodes []*Node[C]) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, c := range d.contacts {
		if c.node != nil {
			nodes = append(nodes, c.node)
		}
	}
	return nodes
}

// Use says which way a queue's statements take.
func (d *Directory[C]) Use(queue string) *figures.NodeUse {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.refresh()
	use, troubles := new(figures.NodeUse), map[string]bool{}
	for _, p := range d.placements[queue] {
		if c := d.contacts[p.Node]; c != nil && c.node != nil {
			use.Direct++
		} else if c != nil && c.trouble != nil {
			troubles[p.Node+": "+c.trouble.Error()] = true
		}
	}
	use.Unreached = slices.Sorted(maps.Keys(troubles))
	return use
}

// Lost says that a node has failed. It is not used until it has been reached anew.
func (n *Node[C]) Lost(err error) {
	d := n.directory
	d.mu.Lock()
	defer d.mu.Unlock()
	if c := d.contacts[n.name]; c != nil && c.node == n {
		d.hangUp(c)
		d.note(n.name, c, err)
	}
}

// The methods below are called under the lock.

func (d *Directory[C]) trusted(queue string) []placement {
	if d.refresh(); d.ctx.Err() != nil || time.Since(d.readAt) >= trustedFor {
		return nil
	}
	return d.placements[queue]
}

func (d *Directory[C]) holder(placements []placement, value int32) *Node[C] {
	hash := shard.Hash(value)
	for _, p := range placements {
		if p.covers(hash) {
			return d.contacts[p.Node].node
		}
	}
	return nil
}

func (d *Directory[C]) refresh() {
	if d.reading || d.ctx.Err() != nil || time.Since(d.askedAt) < refreshAfter {
		return
	}
	asked := time.Now()
	d.reading, d.askedAt = true, asked
	d.working.Go(func() {
		all, err := readPlacements(d.ctx, d.settings.Coordinator, d.settings.Namespace)
		d.mu.Lock()
		defer d.mu.Unlock()
		// The callers meet an error for themselves, once they go through the coordinator.
		if d.reading = false; err == nil && d.ctx.Err() == nil {
			d.take(all, asked)
		}
	})
}

func (d *Directory[C]) take(all []placement, asked time.Time) {
	d.placements, d.readAt = map[string][]placement{}, asked
	holding := map[string]bool{}
	for _, p := range all {
		if d.contacts[p.Node] == nil {
			d.contacts[p.Node] = new(contact[C])
		}
		if c := d.contacts[p.Node]; !c.calling && !c.closing && !holding[p.Node] {
			d.call(c, p)
		}
		d.placements[p.Queue], holding[p.Node] = append(d.placements[p.Queue], p), true
	}
	for name := range d.contacts {
		if !holding[name] {
			d.forget(name)
		}
	}
}

// call reaches a node or, if it is in use, confirms it again.
func (d *Directory[C]) call(c *contact[C], p placement) {
	inUse := c.node
	c.calling = true
	d.working.Go(func() {
		var reached *Node[C]
		var err error
		if inUse == nil {
			reached, err = d.reach(p)
		} else if err := inUse.confirm(p); err != nil && d.ctx.Err() == nil {
			inUse.Lost(err)
		}
		d.mu.Lock()
		defer d.mu.Unlock()
		if c.calling = false; inUse != nil {
			return
		}
		if c.node = reached; d.contacts[p.Node] != c || d.ctx.Err() != nil {
			d.hangUp(c)
		} else {
			d.note(p.Node, c, err)
		}
	})
}

func (d *Directory[C]) note(name string, c *contact[C], trouble error) {
	switch {
	case trouble == errLeftOut: //nolint:errorlint // it is never wrapped
		return
	case trouble == nil:
		d.settings.Log.Info("qgen: statements go straight to a node", "node", name)
	case c.trouble == nil:
		d.settings.Log.Warn("qgen: cannot use a node; its statements go through the coordinator", "node", name, "error", trouble)
	}
	c.trouble = trouble
}

func (d *Directory[C]) forget(name string) {
	d.hangUp(d.contacts[name])
	delete(d.contacts, name)
}

func (d *Directory[C]) hangUp(c *contact[C]) {
	node := c.node
	if node == nil {
		return
	}
	c.node, c.closing = nil, true
	go func() {
		node.Conns.Close() // which waits for the statements that are under way
		d.mu.Lock()
		defer d.mu.Unlock()
		c.closing = false
	}()
}
