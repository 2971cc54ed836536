package integration

import (
	"context"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/ablation"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// Each test of a mechanism runs again with it taken out, to show that it would fail.
func withAndWithout(t *testing.T, off ablation.Off, holds func(*rig, ablation.Off) (bool, string)) {
	t.Parallel()
	for name, off := range map[string]ablation.Off{"with": {}, "without": off} {
		t.Run(name, func(t *testing.T) {
			ok, measured := holds(newRig(t), off)
			t.Log(measured)
			if ok != (name == "with") {
				t.Errorf("%s the mechanism: %s", name, measured)
			}
		})
	}
}

// buffers is how many buffers have been read of a queue's table and indexes,
// once the statistics show that the given number of rows have been deleted.
func (r *rig) buffers(queue string, deleted int) int {
	r.untilSQL("SELECT n_tup_del = $2 FROM pg_stat_user_tables WHERE relname = $1", queue, deleted)
	return scalar[int](r, `SELECT heap_blks_hit + heap_blks_read + idx_blks_hit + idx_blks_read FROM pg_statio_user_tables WHERE relname = $1`, queue)
}

// holding is a worker of the plain queue that leases no more than its slots, as one with a cap does not lease ahead.
func holding(slots int) framework.Config {
	config := concurrency("plain", slots)
	config.Concurrency = slots
	return config
}

// counted is a handler that closes the channel at its nth call.
func counted[M any](n int) (handler[M], <-chan bool) {
	var calls atomic.Int64
	reached := make(chan bool)
	return func(context.Context, *framework.Job[M]) error {
		if calls.Add(1) == int64(n) {
			close(reached)
		}
		return nil
	}, reached
}

func TestAnchorKeepsReceivesCheapUnderAnOldSnapshot(t *testing.T) {
	withAndWithout(t, ablation.Off{Anchor: true}, func(r *rig, off ablation.Off) (bool, string) {
		const n = 3000
		r.countNoBacklog()
		r.begin(oldSnapshot)
		r.Exec("INSERT INTO queue.plain SELECT n, repeat('x', 1500) FROM generate_series(1, $1::bigint) n", n) // two to a page
		handle, drained := counted[gen.Plain](n)
		stop := r.runWithout(off, build(r, r.Pool, holding(4), handle))
		await(r, drained)
		r.Must(stop())
		each := r.buffers("plain", n) / n
		return each < 80, fmt.Sprintf("%d buffers a message", each)
	})
}

func TestWavesOverlapReceives(t *testing.T) {
	withAndWithout(t, ablation.Off{Waves: true}, func(r *rig, off ablation.Off) (bool, string) {
		const n = 5000
		r.fill("plain", n)
		trips := &tripTracer{hold: func() { time.Sleep(5 * time.Millisecond) }} // a distant database
		handle, drained := counted[gen.Plain](n)
		stop := r.runWithout(off, build(r, pgtest.Connect(r, r.url, trips.install), concurrency("plain", 4000), handle))
		await(r, drained)
		r.Must(stop())
		return trips.widest > 1, fmt.Sprintf("%d receives at once", trips.widest)
	})
}

// With no notification and no poll to come, only a repoll can drain the queue.
func TestFullReceiveIsFollowedAtOnce(t *testing.T) {
	withAndWithout(t, ablation.Off{Repoll: true}, func(r *rig, off ablation.Off) (bool, string) {
		const n = 300
		r.fill("plain", n)
		trips := &tripTracer{}
		config := concurrency("plain", 10)
		config.PollOnly, config.PollInterval = true, time.Hour
		handle, drained := counted[gen.Plain](n)
		stop := r.runWithout(off, build(r, pgtest.Connect(r, r.url, trips.install), config, handle))
		r.Until("a drained queue, or a worker that only sweeps", func() bool {
			select {
			case <-drained:
				return true
			default:
				return trips.read(func() bool { return trips.sweeps > 2 && trips.receives == 1 })
			}
		})
		r.Must(stop())
		left := scalar[int](r, "SELECT count(*) FROM queue.plain")
		return left == 0, fmt.Sprintf("%d messages left after %d receives", left, trips.receives)
	})
}

func TestOutcomesAreBatchedAndRideWithReceives(t *testing.T) {
	r := newRig(t)
	const n = 20000
	r.fill("plain", n)
	trips := &tripTracer{}
	handle, drained := counted[gen.Plain](n)
	stop := r.run(build(r, pgtest.Connect(t, r.url, trips.install), concurrency("plain", 2000), handle))
	await(r, drained)
	r.Must(stop())
	if trips.writes > n/50 || trips.rides == 0 {
		t.Errorf("%d outcomes took %d writes, %d of them with a receive", n, trips.writes, trips.rides)
	}
}

func TestPlansMadeOnAnEmptyTableSuitAFullOne(t *testing.T) {
	r := newRig(t)
	const n, ahead = 200, 300000
	r.Exec("ALTER TABLE queue.plain SET (autovacuum_enabled = off); ANALYZE queue.plain")
	r.countNoBacklog()
	var calls atomic.Int64
	done := make(chan bool, 2)
	stop := work(r, concurrency("plain", 20), func(_ context.Context, job *framework.Job[gen.Plain]) error {
		if job.Attempt == 1 {
			return framework.RetryAfter(0, nil)
		}
		if calls.Add(1)%n == 0 {
			done <- true
		}
		return nil
	})
	r.fill("plain", n)
	await(r, done)
	filling := r.insertUnseen(fmt.Sprintf("INSERT INTO queue.plain (n, q_due_at) SELECT 0, now() + interval '1 day' FROM generate_series(1, %d)", ahead))
	r.fill("plain", n)
	await(r, done)
	r.Must(stop())
	r.untilSQL("SELECT n_tup_ins >= $1 FROM pg_stat_user_tables WHERE relname = 'plain'", ahead)
	if each := (r.buffers("plain", 2*n) - filling) / (2 * n); each > 100 {
		t.Errorf("%d buffers a message", each)
	}
}

func TestWorkersShareAQueueInEveryQueryMode(t *testing.T) {
	t.Parallel()
	for _, mode := range queryModes {
		t.Run(mode.String(), func(t *testing.T) {
			r := newRig(t)
			const n = 2000
			pool := pgtest.Connect(t, r.url, withMode(mode), withSetting("search_path", "nowhere"), withSetting("default_transaction_isolation", "serializable"))
			var ran tally
			for range 3 {
				r.run(build(r, pool, concurrency("plain", 50), func(_ context.Context, job *framework.Job[gen.Plain]) error {
					if job.Attempt == 1 && job.Message.N%10 == 0 {
						return framework.RetryAfter(0, nil)
					}
					ran.add(job.Message.N)
					return nil
				}))
			}
			r.fill("plain", n)
			r.untilDrained("plain")
			ran.expectEachOnce(r, n)
			if log := r.log.String(); strings.Contains(log, "level=ERROR") || strings.Contains(log, "lease lost") {
				t.Error("the workers had trouble")
			}
		})
	}
}

func TestLateCommitsAreHandled(t *testing.T) {
	r := newRig(t)
	const producers, each = 12, 4
	var ran tally
	for range 2 {
		work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Plain]) error {
			if job.Message.N > 0 {
				ran.add(job.Message.N)
			}
			return nil
		})
	}
	pool := pgtest.Connect(t, r.url, func(c *pgxpool.Config) { c.MaxConns = producers })
	var group sync.WaitGroup
	for p := range producers {
		group.Go(func() {
			random, left := rand.New(rand.NewPCG(1, uint64(p))), 5.0
			for i := range each {
				open := left * random.Float64()
				if p == 0 {
					open = left
				}
				left -= open
				err := pgx.BeginFunc(t.Context(), pool, func(tx pgx.Tx) error {
					_, err := r.client.WithTx(tx).Plain.Enqueue(t.Context(), gen.PlainParams{N: int64(p*each + i + 1)})
					if err == nil {
						_, err = r.client.Plain.Enqueue(t.Context(), gen.PlainParams{}) // draws the anchor past it
					}
					if err == nil {
						_, err = tx.Exec(t.Context(), "SELECT pg_sleep($1)", open)
					}
					return err
				})
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	r.untilDrained("plain")
	ran.expectEachOnce(r, producers*each)
}

func TestHeadSweepFindsWhatSQLPutBehindTheAnchor(t *testing.T) {
	r := newRig(t)
	work(r, framework.Config{}, succeed[gen.Plain])
	r.fill("plain", 1)
	r.untilDrained("plain")
	r.Exec(`INSERT INTO queue.plain (n, q_due_at) VALUES (1, '-infinity'), (2, '2001-01-01'), (3, 'infinity');
		INSERT INTO queue.plain (n, q_due_at) SELECT 4, now() - interval '1 day' FROM generate_series(1, 7000)`)
	r.untilSQL("SELECT array_agg(n) = '{3}' FROM queue.plain")
}
