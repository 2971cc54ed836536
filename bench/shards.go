package main

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/bench/gen"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func shardsScenario() scenario {
	contenders := each(func(ctx context.Context, l *lab, s system) ([]figure, error) { return l.phases(ctx, s, nil) }, qgen, qgenWide)
	if os.Getenv(pgtest.CitusVariable) != "" {
		contenders = append(contenders, contender{"qgen, 8 shards on Citus", onCitus})
	}
	return scenario{"shards", "200,000 no-op messages enqueued in bulk and drained; 1,000/s, a transaction each; idle", contenders}
}

func (h handler) HandleWide(ctx context.Context, job *framework.Job[gen.Wide]) error {
	return h(ctx, job.Message.N, job.Attempt)
}

var qgenWide = system{
	name: "qgen, 8 shards", migrate: gen.Migrate, unfinished: "SELECT count(*) FROM queue.wide",
	producer: func(pool *pgxpool.Pool) (producer, error) {
		return producerOf(&gen.NewClient(pool).Wide, func(n int64) gen.WideParams { return gen.WideParams{N: n} }), nil
	},
	serve: func(ctx context.Context, pool *pgxpool.Pool, slots int, handle handler) error {
		return serveWith(ctx, pool, gen.WideQueue, withSlots(slots), gen.Handlers{Wide: handle})
	},
}

// onCitus needs the cluster on this machine, to read its processes' times.
func onCitus(ctx context.Context, l *lab) (_ []figure, err error) {
	cluster, err := pgtest.CreateCluster(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, cluster.Drop()) }()
	nodes := make([]int, len(cluster.Nodes))
	for i, node := range cluster.Nodes {
		if nodes[i], _, err = postmasterOf(ctx, node.URL); err != nil {
			return nil, err
		}
	}
	if l.Postmaster, l.Database, err = postmasterOf(ctx, cluster.URL); err != nil {
		return nil, err
	}
	l.URL = cluster.URL
	if l.pool, err = l.connect(ctx); err == nil {
		err = qgenWide.migrate(ctx, l.pool)
	}
	if err != nil {
		return nil, err
	}
	return l.phases(ctx, qgenWide, nodes)
}

func postmasterOf(ctx context.Context, url string) (pid int, database string, err error) {
	conn, err := pgx.Connect(ctx, url)
	if err != nil {
		return 0, "", err
	}
	defer conn.Close(ctx)
	err = conn.QueryRow(ctx, `SELECT split_part(pg_read_file('postmaster.pid'), E'\n', 1)::integer, current_database()::text`).Scan(&pid, &database)
	return pid, database, err
}

// phases gives the cost of each kind of load on the server that workers connect to, and on any nodes behind it.
func (l *lab) phases(ctx context.Context, s system, nodes []int) (figures []figure, err error) {
	used := func() (first, behind time.Duration) {
		for _, node := range nodes {
			behind += serverCPU(node)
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
	n, steady := l.size(drainMessages), int(l.span(6*time.Second)/time.Millisecond)
	if err = measure("bulk", n, func() error { return s.fill(ctx, l.pool, n) }); err == nil {
		err = l.settle(ctx)
	}
	if err == nil {
		err = measure("drain", n, func() error {
			running, done := countdown(ctx, n)
			return s.serve(running, l.pool, drainSlots, func(context.Context, int64, int) error { done(); return nil })
		})
	}
	if err = cmp.Or(err, l.expect(ctx, 0, s.unfinished), l.settle(ctx)); err != nil {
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
