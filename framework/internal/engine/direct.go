package engine

import (
	"context"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/engine/loop"
	"github.com/qgen-go/qgen/framework/internal/engine/report"
	"github.com/qgen-go/qgen/framework/internal/nodes"
	"github.com/qgen-go/qgen/framework/internal/trip"
)

// cluster is a worker's ways to the nodes of Citus.
type cluster struct {
	*nodes.Directory[*trip.Conns]
	coordinator host
}

// followNodes returns nil unless the worker is to use them, and serves a queue with shards.
func followNodes(ctx context.Context, w *Worker, coordinator host, limits trip.Limits) *cluster {
	s := &w.settings
	if s.Nodes == nil || !slices.ContainsFunc(w.queues, (*Queue).sharded) {
		return nil
	}
	// Outcomes are still stored after ctx has ended.
	return &cluster{nodes.Follow(context.WithoutCancel(ctx), nodes.Settings[*trip.Conns]{
		Options: *s.Nodes, Namespace: s.Namespace, Log: s.Log, Like: w.pool,
		Coordinator: func(ctx context.Context, steps ...trip.Step) error {
			_, err := coordinator.Run(ctx, new(trip.Kind), steps...)
			return err
		},
		Open: func(config *pgxpool.Config) (*trip.Conns, error) {
			own := limits
			own.Conns = int(config.MaxConns)
			return trip.Open(config, own, func(*pgconn.Notification) {})
		},
	}), coordinator}
}

// servers are those on which the worker's trips begin.
func (c *cluster) servers() []loop.Host {
	all := []loop.Host{c.coordinator}
	for _, node := range c.Reached() {
		all = append(all, host{node.Conns})
	}
	return all
}

// reporting adds to a queue's status which way its trips take.
func (c *cluster) reporting(queue string, status report.Source) report.Source {
	return func(ctx context.Context, take bool) (report.QueueStatus, error) {
		s, err := status(ctx, take)
		s.Nodes = c.Use(queue)
		return s, err
	}
}

// direct is the host of one queue, whose trips to a shard go to the node that holds it.
type direct struct {
	host
	cluster *cluster
	queue   *Queue
	checks  trip.Kind // prompt, as the lease that they follow is already running
}

func (c *cluster) hostOf(q *Queue) *direct {
	return &direct{host: c.coordinator, cluster: c, queue: q, checks: trip.Kind{Lane: trip.Prompt}}
}

// Run implements [loop.Host].
func (d *direct) Run(ctx context.Context, kind *trip.Kind, steps ...trip.Step) (trip.Report, error) {
	return d.RunChecked(ctx, kind, steps, nil)
}

// RunChecked implements [loop.Host]. Only the coordinator has the control tables, so the checks follow the node's commit.
func (d *direct) RunChecked(ctx context.Context, kind *trip.Kind, steps, checks []trip.Step) (trip.Report, error) {
	var node *nodes.Node[*trip.Conns]
	if kind.Route != nil {
		node = d.cluster.Holder(d.queue.Name, d.queue.Shards[*kind.Route].Value)
	}
	if node == nil {
		return d.host.RunChecked(ctx, kind, steps, checks)
	}
	report, err := node.Conns.Run(ctx, kind, steps...)
	if err != nil && ctx.Err() == nil && (trip.Outage(err) || trip.SchemaFault(err)) {
		if node.Lost(err); !trip.InDoubt(err) {
			return d.host.RunChecked(ctx, kind, steps, checks)
		}
	}
	if err != nil || len(checks) == 0 {
		return report, err
	}
	if len(checks) == 1 { // the queue's own row
		err = d.Glance(ctx, &d.checks, checks[0])
	} else {
		_, err = d.host.Run(ctx, &d.checks, checks...)
	}
	if err != nil {
		return trip.Report{}, trip.AfterCommit(err)
	}
	report.Received = time.Now()
	return report, nil
}
