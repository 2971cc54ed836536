package cli

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/ops/health"
)

// statsPatience keeps a queue whose table is locked from hiding the others.
const statsPatience = 5 * time.Second

func statusCommand() *cobra.Command {
	return operate(&cobra.Command{
		Use:   "status [QUEUE]",
		Short: "Show what each queue holds, and who works on it",
		Long: `Show each queue's messages by state, how long its oldest ready message has
waited, what was done in the last minute, its workers, and what needs attention.
With a QUEUE, also show its options, each worker, its limits, and the keys with
the most waiting and the longest wait.

A large queue is sampled, and a figure that is an estimate has a ~.`,
		Example: `  qgen status
  qgen status send_email
  qgen status --json | jq '.queues[] | select(.counts.dead > 0) | .queue'`,
		Args: takes(1),
	}, runStatus)
}

func runStatus(ctx context.Context, o *operation) error {
	queues := o.queues
	if o.queue != nil {
		queues = []*admin.Queue{o.queue}
	} else if len(queues) == 0 {
		return errNoQueues
	}
	status, err := o.gatherStatus(ctx, queues)
	if err != nil {
		return err
	}
	if o.queue != nil {
		keys, err := o.queue.Keys(ctx, shownKeys)
		if err != nil {
			return err
		}
		status[0].Keys = keysJSON(o.queue, keys)
		return o.answer(statusJSON{status}, o.queueDetail(status[0], keyTable(o.queue, keys)))
	}
	return o.answer(statusJSON{status}, o.overview(status))
}

// gatherStatus fails only if no queue can be read: a role may be meant for one namespace of several.
func (o *operation) gatherStatus(ctx context.Context, queues []*admin.Queue) ([]queueStatusJSON, error) {
	fleet, err := health.Muster(ctx, o.pool)
	if err != nil {
		return nil, err
	}
	status, failures := make([]queueStatusJSON, len(queues)), make([]error, len(queues))
	var group errgroup.Group
	group.SetLimit(int(o.pool.Config().MaxConns))
	for i, q := range queues {
		group.Go(func() error {
			status[i], failures[i] = queueStatus(ctx, q, fleet)
			done, err := q.Lately(ctx, fleet.Now, time.Minute)
			status[i].LastMinute = outcomesJSON{done.Done, done.Retried, done.Failed}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if !slices.Contains(failures, nil) {
		return nil, failures[0]
	}
	return status, ctx.Err()
}

func queueStatus(ctx context.Context, q *admin.Queue, fleet health.Fleet) (queueStatusJSON, error) {
	s := queueStatusJSON{
		queueNameJSON: nameJSON(q), Paused: q.PausedAt != nil, PausedAt: inUTC(q.PausedAt), Estimated: []string{},
		Workers: workersOf(q, fleet.Live), Problems: []problemJSON{}, Keys: []keyStatusJSON{}, Limits: []sharedLimitJSON{},
	}
	patient, cancel := context.WithTimeout(ctx, statsPatience)
	defer cancel()
	found, err := health.Gather(patient, q, fleet.Now)
	if err != nil && patient.Err() != nil && ctx.Err() == nil {
		err = fmt.Errorf("%s gave no answer in %s; `qgen doctor` says who has locked it", q.Table(), statsPatience)
	}
	for _, p := range health.Judge(q, found, err, fleet) {
		s.Problems = append(s.Problems, problemJSON{p.Kind, p.Harms, p.Label, p.Why})
	}
	if err != nil {
		s.Error = new(withRemedy(err).Error())
		return s, err
	}
	s.Limits, s.limits = sharedLimitsJSON(found.Limits), found.Limits
	s.Counts, s.WaitSeconds, s.Bytes = map[admin.State]int64{}, found.Wait.Seconds(), found.Bytes
	for _, state := range admin.States() {
		if s.Counts[state] = found.Counts[state].N; found.Counts[state].Estimated {
			s.Estimated = append(s.Estimated, string(state))
		}
	}
	if found.WaitEstimated {
		s.Estimated = append(s.Estimated, waitFigure)
	}
	return s, nil
}

func workersOf(q *admin.Queue, workers []admin.Worker) []queueWorkerJSON {
	found := []queueWorkerJSON{}
	for _, w := range workers {
		for _, s := range q.Serving([]admin.Worker{w}) {
			found = append(found, queueWorkerJSON{
				Host: w.Host, PID: w.PID, StartedAt: w.StartedAt.UTC(), Running: s.Running, Concurrency: s.Concurrency,
				Notifications: string(w.Notifications), Stopped: nullIfZero(s.Stopped),
			})
		}
	}
	return found
}
