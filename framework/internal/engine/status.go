package engine

import (
	"context"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/framework/internal/record"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/figures"
)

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
	Queues      []QueueStatus // none until it is working
}

// QueueStatus is what a worker is doing in one queue, and has done since Run was called.
type QueueStatus struct {
	figures.Serving
	Total  figures.Counts
	recent figures.Counts // since the last report
}

// Namespace is that of the worker's project.
func (w *Worker) Namespace() string { return w.settings.Namespace }

// Queues names the queues that the worker serves.
func (w *Worker) Queues() []string {
	names := make([]string, len(w.queues))
	for i, q := range w.queues {
		names[i] = q.name()
	}
	return names
}

// Status asks each queue's goroutine, and no database. It fails if one does not answer before ctx ends.
func (w *Worker) Status(ctx context.Context) (Status, error) {
	p := w.pulse.Load()
	if p == nil {
		if w.running.Load() {
			return Status{Phase: Starting}, nil
		}
		return Status{}, nil
	}
	status := Status{Phase: Working}
	if p.running.Err() != nil {
		status.Phase = Stopping
	}
	if err := p.unreachable.Load(); err != nil {
		status.Unreachable = *err
	}
	for _, r := range p.runners {
		queue, err := r.status(ctx, false)
		if err != nil {
			return status, fmt.Errorf("queue %s does not answer: %w", r.name(), err)
		}
		status.Queues = append(status.Queues, queue)
	}
	return status, nil
}

// tallyState counts what a runner does. It reads no clock of its own.
type tallyState struct {
	figures.Counts // since the last report
	reported       figures.Counts
}

// status can be called from any goroutine. With take, the recent counts start again.
func (r *runner[M]) status(ctx context.Context, take bool) (QueueStatus, error) {
	answer := make(chan QueueStatus, 1)
	ask := func() {
		t := &r.tally
		s := QueueStatus{Total: t.reported, recent: t.Counts, Serving: figures.Serving{
			Queue: r.Name, Version: r.Version, Concurrency: r.Options.Concurrency,
			Running: r.started, Held: len(r.held.all), Wave: r.spread.Width(), Paused: r.steering.paused.Load(),
		}}
		if r.schema.unfit != nil {
			s.Stopped = record.Text(r.schema.unfit)
		}
		if s.Total.Add(t.Counts); take {
			*t = tallyState{reported: s.Total}
		}
		answer <- s
	}
	select {
	case r.asks <- ask:
	case <-r.left:
		r.afterwards.Lock()
		defer r.afterwards.Unlock()
		ask()
	case <-ctx.Done():
		return QueueStatus{}, ctx.Err()
	}
	return <-answer, nil
}

func (t *tallyState) trip(a action, report trip.Report) {
	took := report.Received.Sub(report.Sent).Seconds()
	switch a {
	case receiving:
		t.Receives, t.LeaseSeconds = t.Receives+1, t.LeaseSeconds+took
	case claiming:
		t.Claims, t.ClaimSeconds = t.Claims+1, t.ClaimSeconds+took
	case recording:
		t.Records, t.RecordSeconds = t.Records+1, t.RecordSeconds+took
	}
}

func (t *tallyState) leased(wait time.Duration) {
	seconds := max(wait, 0).Seconds()
	t.Leased, t.WaitSeconds, t.LongestWait = t.Leased+1, t.WaitSeconds+seconds, max(t.LongestWait, seconds)
}

func (t *tallyState) stored(outcome *record.Outcome) {
	switch {
	case outcome.State == record.Done:
		t.Done++
	case outcome.State == record.Dead || outcome.State == record.Unknown:
		t.Failed++
	case outcome.State == record.Queued && !outcome.Refund:
		t.Retried++
	}
}
