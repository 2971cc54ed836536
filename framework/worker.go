package framework

import (
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework/internal/engine"
)

// Config is a worker's settings. Its zero value is right for production.
type Config struct {
	// Queues names the queues to serve. If it is empty the worker serves all,
	// and each needs a handler.
	Queues []string

	// Overrides changes, by queue name, what the declarations say.
	Overrides map[string]QueueConfig

	// Concurrency is the most handlers that run at once over all of the worker's
	// queues, each of which also keeps to its own. A queue leases only what it has
	// a share for. One busy queue can use it all, and what comes free goes to the
	// waiting queue that has the least. The default is no such cap.
	Concurrency int

	// Logger gets failed attempts and trouble with the database. The default is
	// [slog.Default].
	Logger *slog.Logger

	// Middleware runs around each handler, the first outermost.
	Middleware []Middleware

	// OnOutcome hears how each attempt ended, once that is committed. It is called
	// for one outcome at a time, on a goroutine that no message waits for, and a
	// panic in it is logged. If it falls 10,000 outcomes or 32 MiB behind, some are
	// dropped, successes first, and the log counts them. Run waits for the rest
	// until DrainTimeout is over, which is when the context ends.
	//
	// A crash loses the calls that were yet to be made. For what must not be
	// missed, declare on_failure or on_finish.
	OnOutcome func(context.Context, Outcome)

	// DrainTimeout is the longest that Run goes on after its context ends.
	// Handlers have three quarters of it to finish, and then their contexts are
	// cancelled. The default is 10 s; keep it below the time after which your
	// platform kills the process.
	DrainTimeout time.Duration

	// PollOnly does without LISTEN, which a pooler in transaction mode cannot
	// pass on. A message for an idle queue then waits up to PollInterval, or
	// twice that just as the queue falls idle.
	PollOnly bool

	// PollInterval is the time between looks at an idle queue. The default is 1 s.
	PollInterval time.Duration

	// MaxConns limits the connections that the worker opens for itself, on demand
	// and with its pool's settings, so that handlers cannot starve it. Listening
	// takes one more. The default is 8, and the least is 4.
	MaxConns int

	// MaxBytes limits the size of the messages that the worker holds, over all its
	// queues, as they come from the database. At the limit it takes no more, though
	// each receive that is under way can add 8 MiB and one message, and a queue
	// that holds nothing can always make one. The default is 128 MiB. A single
	// message that is larger than both this and the default is made dead.
	MaxBytes int

	// Nodes, if it is set, has the worker send each shard's statements to the Citus
	// node that holds it. The default is to send all through the coordinator.
	Nodes *Nodes
}

// QueueConfig is one worker's settings for one queue. A zero field changes nothing.
type QueueConfig struct {
	// Concurrency is how many handlers run at once. One that has been set at run
	// time, by SetConcurrency or `qgen concurrency`, takes its place until it is reset.
	Concurrency int

	// ClaimGroup is the most messages that are claimed and have not yet started.
	// It bounds what a crash leaves unknown although no handler began on it. A
	// worker starts at most this many in each round trip to the database. The
	// default is 128; a batch that is larger is claimed whole.
	ClaimGroup int

	// Isolation is the level of a transactional handler's transaction. The
	// default is the database's.
	Isolation pgx.TxIsoLevel
}

// Worker runs handlers. The generated NewWorker makes one.
type Worker engine.Worker

// Run works the queues until ctx ends. It then takes no more messages, lets
// running handlers finish, stores their outcomes and returns nil. A handler
// that has to be interrupted costs its message no attempt, but leaves an
// at-most-once message unknown if it returns a plain error.
//
// Run outlasts a database that is away, also at the start. It returns an error
// if the database refuses its login or its schema does not fit, and if handlers
// or outcomes are left when [Config.DrainTimeout] is over.
func (w *Worker) Run(ctx context.Context) error { return (*engine.Worker)(w).Run(ctx) }
