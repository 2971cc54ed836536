package engine

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/engine/report"
	"github.com/qgen-go/qgen/framework/internal/engine/tell"
	"github.com/qgen-go/qgen/framework/internal/nodes"
	"github.com/qgen-go/qgen/internal/testing/ablation"
)

// UsualMaxBytes is the default of Settings.MaxBytes.
const UsualMaxBytes = 128 << 20

// Settings are those of a whole worker, with defaults filled in.
type Settings struct {
	Namespace    string
	Channel      string              // for notifications; empty to poll only
	Restorers    map[string]Restorer // for every queue of the project
	Log          *slog.Logger
	PollInterval time.Duration
	DrainTimeout time.Duration
	MaxConns     int
	MaxBytes     int
	Concurrency  int                                 // over all queues; zero for no cap
	OnOutcome    func(context.Context, tell.Outcome) // or nil
	Nodes        *nodes.Options                      // nil if all goes through the coordinator
	Off          ablation.Off                        // unless Run's context says otherwise
}

// rowBytes is the largest message that a worker reads. Only plain SQL can write a larger one.
func (s *Settings) rowBytes() int { return max(s.MaxBytes, UsualMaxBytes) }

// Worker serves some queues of one project.
type Worker struct {
	pool     *pgxpool.Pool
	settings Settings
	queues   []*Queue
	running  atomic.Bool
	working  atomic.Pointer[run] // set once the database has been found to fit
}

// New returns a worker that connects as pool does.
func New(pool *pgxpool.Pool, settings Settings, queues []*Queue) *Worker {
	return &Worker{pool: pool, settings: settings, queues: queues}
}

// Run works the queues until ctx ends, and then drains them.
func (w *Worker) Run(ctx context.Context) error {
	if !w.running.CompareAndSwap(false, true) {
		return errors.New("qgen: the worker is already running; for more handlers at once, raise its concurrency")
	}
	defer w.running.Store(false)
	r, err := newRun(ctx, w)
	if err != nil {
		return err
	}
	defer r.close()
	if err := r.check(); err != nil || ctx.Err() != nil {
		return err
	}
	w.settings.Log.Info("qgen: worker started", "queues", len(w.queues))
	defer w.settings.Log.Info("qgen: worker stopped")
	w.working.Store(r)
	defer w.working.Store(nil)
	return r.work()
}

// Namespace is that of the worker's project.
func (w *Worker) Namespace() string { return w.settings.Namespace }

// Queues names the queues that the worker serves.
func (w *Worker) Queues() []string {
	names := make([]string, len(w.queues))
	for i, q := range w.queues {
		names[i] = q.Name
	}
	return names
}

// Phase is how far a worker is in its Run.
type Phase int32

// The phases.
const (
	Idle     Phase = iota // Run has not been called, or has returned
	Starting              // waiting for the database
	Working
	Stopping
)

// Status is what a worker is doing.
type Status struct {
	Phase Phase
	// Unreachable is why its last report did not reach the database, or nil.
	Unreachable error
	Queues      []report.QueueStatus // none until it is working
}

// Status asks each queue's loop, and no database. It fails if one does not answer before ctx ends.
func (w *Worker) Status(ctx context.Context) (Status, error) {
	r := w.working.Load()
	if r == nil {
		if w.running.Load() {
			return Status{Phase: Starting}, nil
		}
		return Status{}, nil
	}
	status := Status{Phase: Working, Unreachable: r.heartbeat.Unreachable()}
	if r.running.Err() != nil {
		status.Phase = Stopping
	}
	for _, e := range r.engines {
		queue, err := e.status(ctx, false)
		if err != nil {
			return status, fmt.Errorf("queue %s does not answer: %w", e.name, err)
		}
		status.Queues = append(status.Queues, queue)
	}
	return status, nil
}
