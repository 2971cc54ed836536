package telemetry

import (
	"context"

	"go.opentelemetry.io/otel/metric"

	"github.com/qgen-go/qgen/framework/internal/engine"
)

// workerSource reports the counts that a worker keeps anyway. It asks no database.
func workerSource(set *instruments, w *engine.Worker) source {
	var (
		outcomes    = set.counter("qgen.worker.outcomes", "{message}", "Attempts whose outcome was stored.")
		leased      = set.counter("qgen.worker.leased", "{message}", "Messages leased.")
		wait        = set.counter("qgen.worker.wait.time", "s", "The sum of the leased messages' waits since they were due.")
		receives    = set.counter("qgen.worker.receives", "{receive}", "Round trips that asked for messages.")
		empty       = set.counter("qgen.worker.empty_receives", "{receive}", "Receives that found no message.")
		steps       = set.counter("qgen.worker.steps", "{step}", "Leases, claims, calls of the handler and records.")
		stepTime    = set.counter("qgen.worker.step.time", "s", "The time spent in each step.")
		wave        = set.gauge("qgen.worker.wave", "{receive}", "The width of the wave of receives.")
		running     = set.gauge("qgen.worker.running", "{call}", "Calls of the handler under way.")
		concurrency = set.gauge("qgen.worker.concurrency", "{call}", "The most calls of the handler at once.")
		held        = set.gauge("qgen.worker.held", "{message}", "Messages under the worker's lease.")
		paused      = set.gauge("qgen.worker.paused", "", "1 if the queue is paused.")
		stopped     = set.gauge("qgen.worker.stopped", "", "1 if the queue's schema or privileges keep the worker from leasing.")
	)
	return func(ctx context.Context, o metric.Observer) error {
		status, err := w.Status(ctx)
		for _, q := range status.Queues {
			observe, total := inQueue(o, w.Namespace(), q.Queue), q.Total
			observe(outcomes, float64(total.Done), outcomeKey.String("done"))
			observe(outcomes, float64(total.Retried), outcomeKey.String("retried"))
			observe(outcomes, float64(total.Failed), outcomeKey.String("failed"))
			observe(leased, float64(total.Leased))
			observe(wait, total.WaitSeconds)
			observe(receives, float64(total.Receives))
			observe(empty, float64(total.EmptyReceives))
			step := func(name string, count int64, seconds float64) {
				observe(steps, float64(count), stepKey.String(name))
				observe(stepTime, seconds, stepKey.String(name))
			}
			step("lease", total.Receives, total.LeaseSeconds)
			step("claim", total.Claims, total.ClaimSeconds)
			step("handle", total.Calls, total.HandleSeconds)
			step("record", total.Records, total.RecordSeconds)
			observe(wave, float64(q.Wave))
			observe(running, float64(q.Running))
			observe(concurrency, float64(q.Concurrency))
			observe(held, float64(q.Held))
			observe(paused, oneIf(q.Paused))
			observe(stopped, oneIf(q.Stopped != ""))
		}
		return err
	}
}
