// Package engine works queues. Each has one goroutine, its loop, on which small
// parts take turns. A message goes one way through them: fetch, dispatch, execute,
// record. This package builds the parts from a declaration, and runs a worker's loops.
package engine

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/engine/execute"
	"github.com/qgen-go/qgen/framework/internal/engine/fetch"
	"github.com/qgen-go/qgen/framework/internal/statement"
)

// Options are a queue's declared options. A zero duration stands for none.
type Options struct {
	MaxAttempts                 int
	BackoffMin                  time.Duration
	BackoffMax                  time.Duration
	ExpireAfter                 time.Duration
	Timeout                     time.Duration
	Lease                       time.Duration
	Concurrency                 int
	Retain                      time.Duration
	RetainDead, RetainCancelled time.Duration

	Delivery          Delivery
	Batch             int
	BatchWait         time.Duration
	RateCount         int // starts in each RatePer
	RatePer           time.Duration
	GlobalConcurrency int

	PerKey              int // messages admitted at once
	KeyRateCount        int
	KeyRatePer          time.Duration
	Priorities          int
	Replace             bool
	Cron, TimeZone      string
	Missed              int
	OnFinish, OnFailure string
	Groups, Metadata    bool

	// KeySettings is set if single keys can be given settings, which code from the first release's generator does not know.
	// Nor does that set Ordered.
	KeySettings, Ordered bool
	Fair                 bool
	LimitedBy            string // the names of limits, with spaces between them

	// Steps has the names of its steps, signals and children in the same way, and Parents those of the queues that spawn its messages.
	Steps, Parents       string
	Checkpoint, Children bool
}

// HasRuns reports whether its handler is given a run.
func (o *Options) HasRuns() bool { return o.Steps != "" || o.Checkpoint }

// parks reports whether the messages of a key that has no room are parked.
func (o *Options) parks() bool { return o.PerKey > 0 && !o.Fair }

// joinsLimits reports whether a start has to suit several limits at one time.
func (o *Options) joinsLimits() bool {
	return o.LimitedBy != "" || o.KeyRateCount > 0 && o.RateCount+o.GlobalConcurrency > 0
}

// Delivery is a queue's delivery mode. The zero value is at least once.
type Delivery int

// The other delivery modes.
const (
	AtMostOnce Delivery = iota + 1
	Transactional
)

// Queue is a queue and its handler.
type Queue struct {
	Name       string
	Columns    []string
	Version    int // the last migration that changed it
	Options    Options
	Shards     []Shard // just one if it has none
	Handle     execute.Handler
	ClaimGroup int
	Isolation  pgx.TxIsoLevel // empty for the database's default
	Crashes    bool           // see [workflow.Flow]
}

func (q *Queue) sharded() bool { return q.Shards[0].Open != nil }

// Shard is a value of q_shard, and the generated statements for its rows.
type Shard struct {
	Value                      int32
	statement.Worker[struct{}] // but for its Lease and Draw
	lease                      fetch.Lease
	draw                       statement.Func[statement.Draw, []fetch.Row]
}

// NewShard returns a shard of a queue with messages M. Their bodies are each a *M.
func NewShard[M any](value int32, w statement.Worker[M]) Shard {
	return Shard{value, statement.Worker[struct{}]{
		Open: w.Open, Gate: w.Gate, Finish: w.Finish, Complete: w.Complete, Record: w.Record,
		Reclaim: w.Reclaim, Prune: w.Prune, DeadPrune: w.DeadPrune, CancelledPrune: w.CancelledPrune,
		Claim: w.Claim, Hold: w.Hold, Promote: w.Promote, Parked: w.Parked, Spent: w.Spent, Admit: w.Admit,
		CompleteFails: w.CompleteFails, CompleteWaits: w.CompleteWaits,
	}, fetch.Typed(w.Lease), fetch.Typed(w.Draw)}
}

// Restorer enqueues a message that a schedule or a group has kept.
type Restorer func(ctx context.Context, db statement.DB, stored []byte, scheduledAt time.Time) error
