// Package engine works queues. A message goes one way through it: receive,
// handle, record. Each queue has one goroutine that owns its state and does no
// I/O, so what happens next is decided in one place and never waits.
package engine

import (
	"context"
	"time"

	"github.com/qgen-go/qgen/framework/internal/statement"
)

// Options are a queue's declared options. A zero duration stands for none.
type Options struct {
	MaxAttempts int
	BackoffMin  time.Duration
	BackoffMax  time.Duration
	ExpireAfter time.Duration
	Timeout     time.Duration
	Lease       time.Duration
	Concurrency int
	Retain      time.Duration
}

// Message is one attempt at a message.
type Message[M any] struct {
	ID         int64
	Attempt    int
	EnqueuedAt time.Time
	Body       M
}

// Queue is a queue of M and its handler.
type Queue[M any] struct {
	Name       string
	Version    int // the last migration that changed it
	Options    Options
	Statements statement.Worker[M]
	Handle     func(context.Context, *Message[M]) error
}

// Served is a Queue of any message type.
type Served interface{ bind(*shared) bound }

// bound is a runner of any message type.
type bound interface {
	name() string
	check(context.Context) error
	hint()
	run(context.Context) error
}
