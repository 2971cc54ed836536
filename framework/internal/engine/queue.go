// Package engine works queues. A message goes one way through it: receive,
// claim, handle, record. Each queue has one goroutine that owns its state and
// does no I/O, so what happens next is decided in one place and never waits.
package engine

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"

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

	Delivery          Delivery
	Batch             int
	BatchWait         time.Duration
	RateCount         int // starts in each RatePer
	RatePer           time.Duration
	GlobalConcurrency int

	PerKey         int // messages admitted at once
	KeyRateCount   int
	KeyRatePer     time.Duration
	Priorities     int
	Replace        bool
	Cron, TimeZone string
	OnFinish       string
	Groups         bool
}

func (o *Options) perSecond() float64 { return float64(o.RateCount) / o.RatePer.Seconds() }

// Delivery is a queue's delivery mode. The zero value is at least once.
type Delivery int

// The other delivery modes.
const (
	AtMostOnce Delivery = iota + 1
	Transactional
)

// Handler handles one message or a batch. Tx is nil unless the queue is
// transactional. It can return a [record.Each] with an element for each message.
type Handler[M any] func(ctx context.Context, tx pgx.Tx, messages []*Message[M]) error

// Message is one attempt at a message.
type Message[M any] struct {
	ID          int64
	Attempt     int
	MaxAttempts int
	Priority    int
	EnqueuedAt  time.Time
	DueAt       time.Time
	ScheduledAt time.Time
	Trace       string
	Body        M
	Result      []pgtype.Text // set by the handler
}

// Queue is a queue of M and its handler.
type Queue[M any] struct {
	Name       string
	Columns    []string
	Version    int // the last migration that changed it
	Options    Options
	Shards     []Shard[M] // just one if it has none
	Handle     Handler[M]
	ClaimGroup int
	Isolation  pgx.TxIsoLevel // empty for the database's default
}

// Restorer enqueues a message that a schedule or a group has kept.
type Restorer func(ctx context.Context, db statement.DB, stored []byte, scheduledAt time.Time) error

// Served is a Queue of any message type.
type Served interface {
	name() string
	bind(*shared) bound
}

// bound is a runner of any message type.
type bound interface {
	name() string
	check(context.Context) error
	hint()
	hintShard(value int32)
	steered()
	status(ctx context.Context, take bool) (QueueStatus, error)
	run(context.Context) error
	fire(context.Context)
}
