package main

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/bench/gen"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/text/prose"
)

func shardsScenario() scenario {
	contenders := each(func(ctx context.Context, l *lab, s system) ([]figure, error) { return l.phases(ctx, s, nil) }, qgen, qgenWide(nil))
	if pgtest.HasCitus() {
		contenders = append(contenders, contender{"Citus, 2 nodes, by the coordinator", onCitus(2, nil)})
		for _, nodes := range []int{1, 2, 4} {
			contenders = append(contenders, contender{citusWith(nodes), onCitus(nodes, new(framework.Nodes))})
		}
	}
	return scenario{"shards", "1,000,000 no-op messages enqueued in bulk and drained; 1,000/s, a transaction each; idle", contenders}
}

func citusWith(nodes int) string { return "Citus, " + prose.Many(int64(nodes), "node") }

func (h handler) HandleWide(ctx context.Context, job *framework.Job[gen.Wide]) error {
	return h(ctx, job.Message.N, job.Attempt)
}

// qgenWide goes straight to the nodes, if it is given settings for that.
func qgenWide(nodes *framework.Nodes) system {
	return system{
		name: "qgen, 8 shards", migrate: gen.Migrate, unfinished: "SELECT count(*) FROM queue.wide",
		producer: func(pool *pgxpool.Pool) (producer, error) {
			client := gen.NewClient(pool)
			if nodes != nil {
				client = client.WithNodes(context.Background(), *nodes)
			}
			return producerOf(&client.Wide, func(n int64) gen.WideParams { return gen.WideParams{N: n} }), nil
		},
		serve: func(ctx context.Context, pool *pgxpool.Pool, slots int, handle handler) error {
			worker, err := gen.NewWorker(pool, gen.Handlers{Wide: handle}, framework.Config{
				Queues: []string{gen.WideQueue}, Overrides: map[string]framework.QueueConfig{gen.WideQueue: withSlots(slots)}, Logger: quiet, Nodes: nodes,
			})
			if err != nil {
				return err
			}
			return worker.Run(ctx)
		},
	}
}

// onCitus runs the phases on a cluster of its own, whose servers have the settings of the single one.
func onCitus(count int, direct *framework.Nodes) func(context.Context, *lab) ([]figure, error) {
	return func(ctx context.Context, l *lab) (_ []figure, err error) {
		slog.SetDefault(quiet)
		cluster, err := pgtest.StartCluster(ctx, count, serverSettings(l.Quick))
		if err != nil {
			return nil, err
		}
		defer func() { err = cmp.Or(err, cluster.Stop()) }()
		l.URL, l.Postmaster, l.Database = cluster.Coordinator.URL(), cluster.Coordinator.PID(), "postgres"
		if l.pool, err = l.connect(ctx); err == nil {
			err = gen.Migrate(ctx, l.pool)
		}
		if err != nil {
			return nil, err
		}
		return l.phases(ctx, qgenWide(direct), cluster.Nodes)
	}
}

// phases gives the cost of each kind of load on the server that workers connect to, and on any nodes behind it.
func (l *lab) phases(ctx context.Context, s system, nodes []pgtest.Node) (figures []figure, err error) {
	used := func() (first, behind time.Duration) {
		for _, node := range nodes {
			behind += serverCPU(node.PID())
		}
		return serverCPU(l.Postmaster), behind
	}
	measure := func(phase string, count int, work func() error) error {
		first, behind := used()
		began, err := time.Now(), work()
		took := time.Since(began)
		firstNow, behindNow := used()
		unit, scale := " µs each", 1e6/float64(count)
		if count == 0 {
			unit, scale = " % of a core", 100/took.Seconds()
		} else {
			figures = append(figures, figure{phase + ": messages/s", float64(count) / took.Seconds()})
		}
		figures = append(figures,
			figure{phase + ": server" + unit, (firstNow - first).Seconds() * scale}, figure{phase + ": nodes" + unit, (behindNow - behind).Seconds() * scale})
		return err
	}
	settle := func() error {
		err := l.settle(ctx)
		if err == nil && len(nodes) > 0 {
			_, err = l.pool.Exec(ctx, "SELECT run_command_on_workers('CHECKPOINT')")
		}
		return err
	}
	n, steady := l.size(1_000_000), int(l.span(6*time.Second)/time.Millisecond)
	if err = measure("bulk", n, func() error { return s.fill(ctx, l.pool, n) }); err == nil {
		err = settle()
	}
	if err == nil {
		err = measure("drain", n, func() error {
			running, done := countdown(ctx, n)
			return s.serve(running, l.pool, drainSlots, func(context.Context, int64, int) error { done(); return nil })
		})
	}
	if err = cmp.Or(err, l.expect(ctx, 0, s.unfinished), settle()); err != nil {
		return nil, err
	}
	t, err := l.withTraffic(ctx, s, 1, drainSlots, steady, sleeping(0), func(ctx context.Context, t *traffic) error {
		if err := measure("idle", 0, func() error { time.Sleep(l.span(8 * time.Second)); return nil }); err != nil {
			return err
		}
		return measure("steady", steady, func() error { return cmp.Or(t.pace(ctx, 1, time.Millisecond), t.wait(ctx)) })
	})
	if err != nil {
		return nil, err
	}
	return append(figures, figure{"steady: median wait ms", quantile(t.waits(0, steady), 0.5)}), nil
}
