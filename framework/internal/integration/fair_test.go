package integration

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// stepwise starts workers of one slot each, whose handlers wait until the test takes their message.
func (r *rig) stepwise(workers int) <-chan gen.Turns {
	messages := make(chan gen.Turns)
	config := concurrency(gen.TurnsQueue, 1)
	config.Concurrency, config.DrainTimeout = 1, 400*time.Millisecond // with a cap, none is leased ahead
	for range workers {
		work(r, config, func(_ context.Context, job *framework.Job[gen.Turns]) error {
			select {
			case messages <- job.Message:
			case <-r.Context().Done():
			}
			return nil
		})
	}
	return messages
}

func (r *rig) expectShares(messages <-chan gen.Turns, starts int, weights ...int) {
	r.Helper()
	got, total := make([]int, len(weights)), 0
	for range starts {
		got[await(r, messages).Tenant]++
	}
	for _, weight := range weights {
		total += weight
	}
	for key, weight := range weights {
		if want := float64(starts*weight) / float64(total); math.Abs(float64(got[key])-want) > want/10+3 {
			r.Errorf("with weights %v the starts were %v", weights, got)
			return
		}
	}
}

func TestKeysShareTheStartsByWeightAndANewWeightAppliesToTheBacklog(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.turns SELECT tenant, n FROM generate_series(0, 2) tenant, generate_series(1, 600) n ORDER BY 1, 2")
	r.Must(r.client.Turns.SetWeight(t.Context(), gen.TurnsKey{Tenant: 1}, 2))
	r.Must(r.client.Turns.SetWeight(t.Context(), gen.TurnsKey{Tenant: 2}, 5))
	messages := r.stepwise(3)
	r.expectShares(messages, 320, 1, 2, 5)
	r.Must(r.client.Turns.SetWeight(t.Context(), gen.TurnsKey{Tenant: 0}, 7))
	r.Must(r.client.Turns.SetWeight(t.Context(), gen.TurnsKey{Tenant: 2}, 1))
	r.expectShares(messages, 300, 7, 2, 1)
	r.expectError(r.client.Turns.SetWeight(t.Context(), gen.TurnsKey{}, 0), "from 1 to 10000", "pause")
}

func TestANewcomerAndALateCommitPassABacklog(t *testing.T) {
	r := newRig(t)
	late, err := r.Pool.Begin(t.Context())
	r.Must(err)
	defer func() { _ = late.Rollback(context.Background()) }()
	_, err = late.Exec(t.Context(), "INSERT INTO queue.turns VALUES (0, -1)")
	r.Must(err)
	r.Exec("INSERT INTO queue.turns SELECT 0, generate_series(1, 20000); INSERT INTO queue.turns VALUES (1, 0)")
	messages := r.stepwise(1)
	within := func(what string, wanted gen.Turns) {
		for passed := 0; await(r, messages) != wanted; passed++ {
			if passed > 2000 {
				t.Fatalf("%s waits behind the backlog", what)
			}
		}
	}
	within("a key that was there before the worker", gen.Turns{Tenant: 1})
	r.Exec("INSERT INTO queue.turns VALUES (2, 0)")
	within("a new key, with no notification,", gen.Turns{Tenant: 2})
	r.Must(late.Commit(t.Context()))
	within("a message that was committed behind its key's place", gen.Turns{N: -1})
}

func TestAFailingKeysRetriesWaitForItsTurn(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.turns SELECT 0, generate_series(1, 50)")
	stop := work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Turns]) error {
		return framework.RetryAfter(time.Hour, errors.New("down"))
	})
	r.untilSQL("SELECT bool_and(q_errors IS NOT NULL) FROM queue.turns")
	r.Must(stop())
	r.Exec("UPDATE queue.turns SET q_due_at = now(); INSERT INTO queue.turns SELECT 1, generate_series(1, 50)")
	r.expectShares(r.stepwise(1), 40, 1, 1)
}

func TestAFairQueueKeepsOrderUnderChurn(t *testing.T) {
	r := newRig(t)
	const keys, each, apart = 12, 60, 1000 // its numbers are unique over all keys
	book := newKeyBook(r, 1)
	churn(r, 1, keys, each, func(ctx context.Context, job *framework.Job[gen.TurnsOrdered]) error {
		return book.handle(ctx, fmt.Sprint(job.Message.Tenant), job.Message.N%apart, true)
	}, func(client *gen.Client, key int, numbers []int64) error {
		_, err := client.TurnsOrdered.EnqueueMany(t.Context(), mapped(numbers, func(n int64) gen.TurnsOrderedParams {
			return gen.TurnsOrderedParams{Tenant: int64(key), N: int64(key)*apart + n}
		}))
		return err
	})
	r.untilDrained("turns_ordered")
	if book.expectAll(keys, each); book.peak != 1 {
		t.Errorf("%d handlers of one key ran at once", book.peak)
	}
}

// A producer that waits for a twin has taken its id and its time, and no snapshot shows it.
func TestOrderHoldsForAProducerThatHasWrittenNothingYet(t *testing.T) {
	r := newRig(t)
	slow, err := r.Pool.Begin(t.Context())
	r.Must(err)
	defer func() { _ = slow.Rollback(context.Background()) }()
	var id int64
	r.Must(slow.QueryRow(t.Context(), "SELECT nextval('queue.turns_ordered_q_id_seq')").Scan(&id))
	r.Exec("INSERT INTO queue.turns_ordered SELECT 0, generate_series(1, 2000)")
	began, held, started := time.Now(), make(chan struct{}), make(chan int64, 3000)
	var holding atomic.Bool
	work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.TurnsOrdered]) error {
		if holding.Load() {
			started <- job.Message.N
		} else if time.Sleep(2 * time.Millisecond); time.Since(began) > 1500*time.Millisecond { // by which several eras would have closed
			holding.Store(true)
			held <- struct{}{}
			<-held
		}
		return nil
	})
	await(r, held)
	_, err = slow.Exec(t.Context(), "INSERT INTO queue.turns_ordered (tenant, n, q_id, q_due_at) VALUES (0, 0, $1, now())", id)
	r.Must(errors.Join(err, slow.Commit(t.Context())))
	close(held)
	if n := await(r, started); n != 0 {
		t.Errorf("message %d overtook an older one that had been committed", n)
	}
}

func TestPrioritiesAndAKeysLimitHoldAcrossShardsAndBatches(t *testing.T) {
	r := newRig(t)
	for _, level := range []int{2, 1} {
		_, err := r.client.TurnsWide.EnqueueMany(t.Context(), mapped(make([]int64, 6), func(int64) gen.TurnsWideParams { return gen.TurnsWideParams{N: int64(level)} }), framework.Priority(level))
		r.Must(err)
	}
	r.Must(r.client.TurnsWide.SetKeyConcurrency(t.Context(), gen.TurnsWideKey{}, 1))
	levels, release := make(chan int64, 12), make(chan struct{})
	r.run(buildFor(r, r.Pool, framework.Config{}, batchHandler[gen.TurnsWide](func(_ context.Context, jobs []*framework.Job[gen.TurnsWide]) error {
		for _, job := range jobs {
			levels <- job.Message.N
		}
		<-release
		return nil
	})))
	const leased = "(SELECT count(q_token) FROM queue.turns_wide)"
	r.untilSQL(leased + " = 1")
	r.Must(r.client.TurnsWide.SetKeyConcurrency(t.Context(), gen.TurnsWideKey{}, 6))
	r.untilSQL(leased + " = 6")
	for range 6 {
		if level := await(r, levels); level != 1 {
			t.Errorf("a message of level %d started before those of the first", level)
		}
	}
	close(release)
	r.untilDrained("turns_wide")
}

func TestAnUnreadableMessageHoldsUpNoKey(t *testing.T) {
	r := configuredRig(t, "WIN1252")
	r.Exec(`INSERT INTO queue.turns VALUES (0, 1, NULL), (0, 2, E'\x81'), (0, 3, NULL), (1, 4, NULL)`)
	r.run(build(r, r.poolIn(queryModes[0]), framework.Config{}, succeed[gen.Turns]))
	r.untilDrained("turns")
	r.expect("2 dead", "SELECT string_agg(n || ' ' || q_state, ', ') FROM queue.turns")
}
