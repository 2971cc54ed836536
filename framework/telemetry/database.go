package telemetry

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.opentelemetry.io/otel/metric"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// reading is what could be read from the database at one time.
type reading struct {
	queues   map[string]admin.Stats
	snapshot *snapshot
}

func databaseSource(set *instruments, namespace string, cache *cache) source {
	var (
		messages = set.gauge("qgen.queue.messages", "{message}", "Messages in each state; estimated in a large queue.")
		wait     = set.gauge("qgen.queue.wait", "s", "How long the oldest ready message has been due.")
		age      = set.gauge("qgen.database.snapshot.age", "s", "How long the oldest snapshot has been held, at least.")
		lag      = set.gauge("qgen.database.snapshot.lag", "{transaction}", "Transactions begun since the oldest snapshot.")
	)
	return func(ctx context.Context, o metric.Observer) error {
		r, err := cache.get(ctx)
		for name, stats := range r.queues {
			observe := inQueue(o, namespace, name)
			for state, count := range stats.Counts {
				observe(messages, float64(count.N), stateKey.String(string(state)))
			}
			observe(wait, stats.Wait.Seconds())
		}
		if r.snapshot != nil {
			labels := metric.WithAttributes(namespaceKey.String(namespace))
			o.ObserveFloat64(age, r.snapshot.seconds, labels)
			o.ObserveFloat64(lag, float64(r.snapshot.transactions), labels)
		}
		return err
	}
}

// database reads the figures of some queues. It is for one goroutine at a time.
type database struct {
	pool      *pgxpool.Pool
	namespace string
	queues    []string

	oldest      string // the oldest snapshot's xmin, at the last reading
	oldestSince time.Time
}

func (d *database) read(ctx context.Context) (reading, error) {
	oldest, err := d.oldestSnapshot(ctx)
	if err != nil {
		return reading{}, fmt.Errorf("read the oldest snapshot: %w", err)
	}
	r := reading{queues: map[string]admin.Stats{}, snapshot: &oldest}
	var errs []error
	for _, name := range d.queues {
		if stats, err := d.stats(ctx, name); err != nil {
			errs = append(errs, fmt.Errorf("count queue %s: %w", name, err))
		} else {
			r.queues[name] = stats
		}
	}
	return r, errors.Join(errs...)
}

func (d *database) stats(ctx context.Context, name string) (admin.Stats, error) {
	q, err := admin.Open(ctx, txn.Pgx{Beginner: d.pool}, d.namespace, name)
	if err != nil {
		return admin.Stats{}, err
	}
	return q.Stats(ctx)
}

// snapshot is the age of the oldest thing that keeps vacuum from removing dead rows.
type snapshot struct {
	transactions int64
	seconds      float64
}

// Every role sees a session's xmin and xid, but xact_start only of its own role
// unless it has pg_read_all_stats. Autovacuum has no role, and a standby's
// sender no database. This statement's own snapshot makes sure of a row.
const oldestSnapshotSQL = `
WITH holders (id, since) AS (
    SELECT unnest(ARRAY[backend_xmin, backend_xid]), ` + admin.Began + ` FROM pg_catalog.pg_stat_activity AS a
    WHERE usesysid IS NOT NULL AND (datname = current_database() OR datid IS NULL) AND pid NOT IN (` + admin.Vacuums + `)
    UNION ALL SELECT transaction, prepared FROM pg_catalog.pg_prepared_xacts WHERE database = current_database()
    UNION ALL SELECT xmin, NULL FROM pg_catalog.pg_replication_slots
)
SELECT id::text, greatest(age(id), 0), greatest(extract(epoch FROM statement_timestamp() - min(since) OVER ()), 0)::float8
FROM holders WHERE id IS NOT NULL ORDER BY age(id) DESC LIMIT 1`

func (d *database) oldestSnapshot(ctx context.Context) (s snapshot, err error) {
	var id string
	if err := d.pool.QueryRow(ctx, oldestSnapshotSQL).Scan(&id, &s.transactions, &s.seconds); err != nil {
		return snapshot{}, err
	}
	// A snapshot whose start is hidden is at least as old as the first reading that found it behind.
	switch {
	case s.transactions == 0:
		d.oldest = ""
	case id != d.oldest:
		d.oldest, d.oldestSince = id, time.Now()
	default:
		s.seconds = max(s.seconds, time.Since(d.oldestSince).Seconds())
	}
	return s, nil
}
