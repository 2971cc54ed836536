package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// statsPatience keeps a queue whose table is locked from hiding the others.
const statsPatience = 5 * time.Second

func statusCommand() *cobra.Command {
	return operate(&cobra.Command{
		Use:   "status [QUEUE]",
		Short: "Show what each queue holds, and who works on it",
		Long: `Show each queue's messages by state, how long its oldest ready message has
waited, what was done in the last minute, and its workers. With a QUEUE, also
show its options and each worker.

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
		return o.answer(statusJSON{status}, o.queueDetail(status[0]))
	}
	return o.answer(statusJSON{status}, o.overview(status))
}

// gatherStatus fails only if no queue can be read: a role may be meant for one namespace of several.
func (o *operation) gatherStatus(ctx context.Context, queues []*admin.Queue) ([]queueStatusJSON, error) {
	status, failures := make([]queueStatusJSON, len(queues)), make([]error, len(queues))
	var workers []admin.Worker
	lastMinute := map[string]*admin.History{}
	var group errgroup.Group
	group.SetLimit(int(o.pool.Config().MaxConns))
	for i, q := range queues {
		group.Go(func() error {
			status[i], failures[i] = countQueue(ctx, q)
			return nil
		})
	}
	group.Go(func() (err error) {
		workers, err = admin.Workers(ctx, o.pool)
		return err
	})
	for _, q := range queues {
		if lastMinute[q.Namespace] == nil {
			history := new(admin.History)
			lastMinute[q.Namespace] = history
			group.Go(func() (err error) {
				*history, err = admin.Recent(ctx, o.pool, q.Namespace, "", time.Minute, 1)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	read := false
	for i, q := range queues {
		status[i].Workers = workersOf(q, workers)
		for _, c := range lastMinute[q.Namespace].Queues[q.Name] {
			status[i].LastMinute = outcomesJSON{c.Done, c.Retried, c.Failed}
		}
		if failures[i] != nil {
			status[i].Error = new(withRemedy(failures[i]).Error())
		}
		read = read || failures[i] == nil
	}
	if !read {
		return nil, failures[0]
	}
	return status, ctx.Err()
}

func countQueue(ctx context.Context, q *admin.Queue) (queueStatusJSON, error) {
	s := queueStatusJSON{queueNameJSON: nameJSON(q), Paused: q.PausedAt != nil, PausedAt: inUTC(q.PausedAt), Estimated: []string{}}
	patient, cancel := context.WithTimeout(ctx, statsPatience)
	defer cancel()
	stats, err := q.Stats(patient)
	if err != nil {
		if patient.Err() != nil && ctx.Err() == nil {
			err = fmt.Errorf("%s gave no answer in %s; `qgen doctor` says who has locked it", q.Table(), statsPatience)
		}
		return s, err
	}
	s.Counts, s.WaitSeconds, s.Bytes = map[admin.State]int64{}, stats.Wait.Seconds(), stats.Bytes
	for _, state := range admin.States() {
		if s.Counts[state] = stats.Counts[state].N; stats.Counts[state].Estimated {
			s.Estimated = append(s.Estimated, string(state))
		}
	}
	if stats.WaitEstimated {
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
