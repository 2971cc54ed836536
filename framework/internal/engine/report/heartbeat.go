package report

import (
	"context"
	"encoding/json"
	"log/slog"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/figures"
)

const (
	tidyEvery = 10 * time.Minute
	// leaveWait is how long a worker that has stopped waits to say so.
	leaveWait = 500 * time.Millisecond
)

// Source gives the status of one queue. With take, its recent counts start again.
type Source func(ctx context.Context, take bool) (QueueStatus, error)

// Heartbeat tells the database that the worker is alive and what it has done, in
// one trip every few seconds. Nothing but operators' tools depends on that.
type Heartbeat struct {
	Host      loop.Host
	Log       *slog.Logger
	Namespace string
	Queues    []Source
	Echo      *Echo

	unreachable atomic.Pointer[error]
	kind        trip.Kind
	unsent      map[string]figures.Counts
	forgetAt    time.Time
	failures    int
}

// Unreachable is why the last report did not reach the database, or nil. Any goroutine can call it.
func (h *Heartbeat) Unreachable() error {
	if err := h.unreachable.Load(); err != nil {
		return *err
	}
	return nil
}

// Run reports until ctx ends, which is once the queues have.
func (h *Heartbeat) Run(ctx context.Context) {
	h.unsent = map[string]figures.Counts{}
	for ctx.Err() == nil {
		h.Echo.test(ctx, h.Host, h.Log)
		select {
		case <-time.After(h.beat(ctx, false)):
		case <-h.Echo.listening:
			h.Echo.at = time.Time{}
		case <-ctx.Done():
		}
	}
	if h.Unreachable() == nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), leaveWait)
		defer cancel()
		h.beat(ctx, true)
	}
}

// beat sends one report, and returns the time until the next.
func (h *Heartbeat) beat(ctx context.Context, last bool) time.Duration {
	report, err := h.Host.Run(ctx, &h.kind, h.steps(ctx, last)...)
	if err == nil || trip.InDoubt(err) {
		clear(h.unsent) // a figure that is lost misleads less than one that is doubled
	}
	if ctx.Err() != nil {
		return 0
	}
	if h.unreachable.Store(nil); err == nil {
		h.failures = 0
		// Aim at the middle of the next step, so that each step gets one report.
		into := time.Duration(report.Snapshot.Clock) * time.Microsecond % figures.Step
		return figures.Step + figures.Step/2 - into
	}
	if h.failures++; trip.Outage(err) {
		h.unreachable.Store(&err)
		return time.Second
	}
	if h.failures&(h.failures-1) == 0 { // ever more rarely
		h.Log.Warn("qgen: cannot report to qgen.workers, so `qgen status` does not see this worker; `qgen grants` prints what it needs", "error", err)
	}
	return figures.Step
}

func (h *Heartbeat) steps(ctx context.Context, last bool) (steps []trip.Step) {
	serving := make([]figures.Serving, 0, len(h.Queues))
	for _, status := range h.Queues {
		s, err := status(ctx, true)
		if err != nil {
			break
		}
		if c := s.recent; c.Leased+c.Calls+c.Done+c.Retried+c.Failed > 0 {
			c.Add(h.unsent[s.Queue])
			h.unsent[s.Queue] = c
		}
		serving = append(serving, s.Serving)
	}
	if last {
		steps = append(steps, trip.With((*gen.Queries).Leave, gen.LeaveParams{ID: h.Echo.worker}))
	} else {
		host, _ := os.Hostname() // it is only a label
		queues, _ := json.Marshal(serving)
		steps = append(steps, trip.With((*gen.Queries).Beat, gen.BeatParams{
			ID: h.Echo.worker, Namespace: h.Namespace, Host: strings.ToValidUTF8(host, "?"), Pid: int32(os.Getpid()),
			Notifications: string(h.Echo.hearing), Queues: string(queues),
		}))
	}
	if !last && time.Now().After(h.forgetAt) {
		h.forgetAt = time.Now().Add(tidyEvery)
		steps = append(steps, trip.With((*gen.Queries).Forget, gen.ForgetParams{Namespace: h.Namespace}))
	}
	if len(h.unsent) > 0 {
		counts, _ := json.Marshal(h.unsent) // the numbers are finite
		steps = append(steps, trip.With((*gen.Queries).AddFigures, gen.AddFiguresParams{Namespace: h.Namespace, ByQueue: string(counts)}))
	}
	return steps
}
