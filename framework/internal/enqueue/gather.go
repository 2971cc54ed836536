package enqueue

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/codec"
	"github.com/qgen-go/qgen/framework/internal/statement"
)

const (
	// lanes is how many statements are in flight before calls begin to gather.
	lanes = 2
	// patience is the longest that a call waits for a lane. A statement can wait for a lock for good.
	patience = 5 * time.Millisecond
	// connectionWait is the longest that a gathering waits for a connection. One that is silent would hold up every call that joins.
	connectionWait = time.Second
	// A gathering takes up to so many messages, and so many bytes. A message that is larger than gatheredBytes goes alone.
	gatheringRows, gatheringBytes, gatheredBytes = 1000, 1 << 20, 64 << 10
)

// Gatherer has the concurrent calls that add one message each to a queue share statements and commits.
type Gatherer struct {
	Pool *pgxpool.Pool

	mu     sync.Mutex
	open   *gathering // the one that calls join; nil if none waits
	flying int        // statements of this era
	era    int        // ends when its statements have kept a gathering waiting for too long
	// crowded is set while gatherings have company. Their callers come back together, and the first would take a lane for itself.
	crowded bool
}

// gathering is the calls that go in one statement. The gatherer's lock guards it until it is sealed.
type gathering struct {
	queue   *Queue
	calls   []*call
	bytes   int
	waiting int // calls whose contexts have not ended
	timer   *time.Timer
	begun   bool

	// ctx has the values of its first call, and ends when the last has left.
	ctx    context.Context
	cancel context.CancelFunc
	done   chan struct{}
}

// call is one message, and what became of it.
type call struct {
	message  *codec.Row
	settings *statement.Enqueue // nil if it has no options
	notices  *Notices
	left     bool

	receipt Receipt
	err     error
	alone   bool // it has not been added, and its caller is to try by itself
}

// add has a message gathered, or else calls alone.
func (g *Gatherer) add(ctx context.Context, q *Queue, c *call, alone func() (Receipt, error)) (Receipt, error) {
	if ctx.Err() != nil {
		return Receipt{}, ctx.Err()
	}
	joined, era := g.join(ctx, q, c)
	if joined == nil {
		defer g.land(era)
		return alone()
	}
	select {
	case <-joined.done:
	case <-ctx.Done():
		g.leave(joined, c)
		return Receipt{}, ctx.Err()
	}
	if c.alone {
		return alone()
	}
	return c.receipt, c.err
}

// join returns the call's gathering or, if there is a lane for the call alone, the era of that.
func (g *Gatherer) join(ctx context.Context, q *Queue, c *call) (joined *gathering, era int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open == nil {
		if g.flying < lanes && !g.crowded {
			g.flying++
			return nil, g.era
		}
		fresh := &gathering{queue: q, done: make(chan struct{})}
		fresh.ctx, fresh.cancel = context.WithCancel(context.WithoutCancel(ctx))
		fresh.timer = time.AfterFunc(patience, func() { g.losePatience(fresh) })
		g.open = fresh
	}
	joined = g.open
	joined.calls, joined.bytes, joined.waiting = append(joined.calls, c), joined.bytes+c.message.Bytes, joined.waiting+1
	if len(joined.calls) == gatheringRows || joined.bytes >= gatheringBytes {
		g.begin(joined)
		g.open = nil
	} else if g.flying < lanes {
		g.begin(joined)
	}
	return joined, 0
}

func (g *Gatherer) leave(joined *gathering, c *call) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c.left = true
	if joined.waiting--; joined.waiting > 0 {
		return
	}
	joined.timer.Stop()
	joined.cancel()
	if joined.begun = true; g.open == joined {
		g.open = nil
	}
}

// land frees a lane.
func (g *Gatherer) land(era int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if era == g.era {
		if g.flying--; g.open != nil && g.flying < lanes {
			g.begin(g.open)
		}
	}
}

func (g *Gatherer) losePatience(waiting *gathering) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !waiting.begun {
		g.era, g.flying = g.era+1, 0
		g.begin(waiting)
	}
}

// begin gives a gathering a lane, unless it has had one. Calls go on joining it until it has a connection.
func (g *Gatherer) begin(b *gathering) {
	if b.begun {
		return
	}
	b.begun = true
	b.timer.Stop()
	g.flying++
	go func(era int) {
		defer close(b.done)
		defer b.cancel()
		defer g.land(era)
		runtime.Gosched() // to the callers that the last gathering has just let go
		soon, cancel := context.WithTimeout(b.ctx, connectionWait)
		defer cancel()
		conn, err := g.Pool.Acquire(soon)
		calls := g.seal(b)
		if err != nil {
			sendBack(calls) // each finds out for itself, under its own deadline
			return
		}
		defer conn.Release()
		b.queue.addGathered(b.ctx, conn.Conn(), calls)
	}(g.era)
}

// seal ends a gathering, and returns the calls that still wait.
func (g *Gatherer) seal(b *gathering) []*call {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.open == b {
		g.open = nil
	}
	g.crowded = len(b.calls) > 1
	return slices.DeleteFunc(b.calls, func(c *call) bool { return c.left })
}
