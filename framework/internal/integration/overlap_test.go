package integration

import (
	"context"
	"slices"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// An operator's transaction takes rows from one end while the worker renews,
// records and prunes them all. A statement of the worker's that waited for a
// row would hold others that the operator comes to next.
func TestOperatorAndWorkerCrossInEitherOrder(t *testing.T) {
	t.Parallel()
	for name, order := range map[string][]int64{"upwards": {1, 2, 3, 4, 5, 6}, "downwards": {6, 5, 4, 3, 2, 1}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.fill("brisk", len(order))
			r.Exec(`INSERT INTO queue.brisk (n, q_state, q_finished_at)
				SELECT -n, 'done', now() - interval '2 hours' + n * interval '1 s' FROM generate_series(1, 6) n`)
			tx := r.begin("SELECT")
			operator := r.client.WithTx(tx).Brisk
			purge := func(n int64) (framework.Changes, error) {
				return operator.PurgeAll(t.Context(), gen.BriskFilter{States: states(framework.Done), Where: gen.BriskWhere{N: new(-n)}})
			}
			r.expectCount(1)(purge(order[0]))

			started, finish := make(chan bool, 2*len(order)), map[int64]chan bool{}
			for _, n := range order {
				finish[n] = make(chan bool)
			}
			stop := work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Brisk]) error {
				started <- true
				select {
				case <-finish[job.Message.N]:
				case <-t.Context().Done():
				}
				return nil
			})
			for range order {
				await(r, started)
			}
			r.untilSQL("SELECT array_agg(-n) = ARRAY[$1::bigint] FROM queue.brisk WHERE n < 0", order[0])
			r.expectCount(0)(purge(order[5]))

			r.Must(operator.Cancel(t.Context(), order[0]))
			renewed := scalar[string](r, "SELECT max(q_leased_until)::text FROM queue.brisk")
			r.untilSQL("SELECT bool_and(q_leased_until > $1::text::timestamptz) FROM queue.brisk WHERE n = ANY ($2)", renewed, order[1:])
			r.Must(operator.Cancel(t.Context(), order[1]))

			for _, n := range slices.Backward(order) {
				close(finish[n])
			}
			r.untilSQL("SELECT bool_and(q_state = 'done') FROM queue.brisk WHERE n = ANY ($1)", order[2:])
			r.expectError(operator.Cancel(t.Context(), order[2]), "done")
			r.Must(tx.Commit(t.Context()))

			r.untilDrained("brisk")
			r.Must(stop())
			r.expectRows("brisk", "done/1 done/1 done/1 done/1 done/1 done/1")
			if log := r.log.String(); len(started) > 0 || strings.Contains(log, "deadlock") || strings.Contains(log, "lease lost") {
				t.Errorf("the worker had trouble, and started %d messages again", len(started))
			}
		})
	}
}

func TestOutcomeIsStoredWhileHandlersHoldThePool(t *testing.T) {
	r := newRig(t)
	r.fill("brisk", 2)
	pool := r.poolOfOne()
	held, release := make(chan bool), make(chan bool)
	defer close(release)
	r.run(build(r, pool, framework.Config{}, func(ctx context.Context, job *framework.Job[gen.Brisk]) error {
		if job.Message.N == 2 {
			<-held
			return nil
		}
		conn, err := pool.Acquire(ctx)
		if close(held); err == nil {
			<-release
			conn.Release()
		}
		return err
	}))
	r.untilSQL("SELECT q_state = 'done' FROM queue.brisk WHERE n = 2")
	r.expectRows("brisk", "queued/1 done/1")
}
