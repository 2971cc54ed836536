package integration

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/netip"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// serve runs a worker for the queues that have handlers.
func (r *rig) serve(handlers gen.Handlers, queues ...string) (stop func() error) {
	return r.serveOn(r.Pool, handlers, queues...)
}

func (r *rig) serveOn(pool *pgxpool.Pool, handlers gen.Handlers, queues ...string) (stop func() error) {
	worker, err := gen.NewWorker(pool, handlers, framework.Config{Queues: queues, Logger: slog.New(slog.NewTextHandler(r.log, nil))})
	r.Must(err)
	return r.run(worker)
}

// flow serves a workflow that has no use for its result.
func (r *rig) flow(handle func(ctx context.Context, run *gen.FlowRun, n int64) error) (stop func() error) {
	return r.serve(gen.Handlers{Flow: gen.FlowHandlerFunc(func(ctx context.Context, run *gen.FlowRun, job *framework.Job[gen.Flow]) (gen.Paid, error) {
		return gen.Paid{}, handle(ctx, run, job.Message.N)
	})}, "flow")
}

func (r *rig) untilFlows(state string, n int) {
	r.untilSQL(fmt.Sprintf("SELECT count(*) = %d FROM queue.flow WHERE q_state = '%s'", n, state))
}

const lastErrors = "SELECT string_agg(q_errors -> -1 ->> 'error', '|' ORDER BY n) FROM queue.flow"

func nothing(context.Context) error { return nil }

func TestARunReplaysWhatItHasStored(t *testing.T) {
	r := newRig(t)
	r.Exec("CREATE TABLE reserved (n bigint); INSERT INTO queue.flow VALUES (1)")
	sundry := gen.Sundry{
		At: time.Date(2030, 1, 2, 3, 4, 5, 6000, time.UTC), Day: time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC), Span: -26*time.Hour - time.Microsecond, Amount: "1.50",
		Ratio: 0.1, Raw: []byte{0, 255}, Doc: json.RawMessage(`{"a": null}`), Tags: []string{`"`, "NULL", "é😀"}, ID: uuid.New(), Host: netip.MustParseAddr("::1"), Yes: true,
	}
	var calls [6]atomic.Int32
	r.flow(func(ctx context.Context, run *gen.FlowRun, n int64) error {
		// Each step fails once, which is more often than the queue's attempts allow in a row. The handler swallows every error.
		once := func(i int) error {
			if calls[i].Add(1) == 1 {
				return framework.RetryAfter(0, errors.New("not yet"))
			}
			return nil
		}
		_ = run.Reserve(ctx, func(ctx context.Context, tx pgx.Tx) error {
			_, err := tx.Exec(ctx, "INSERT INTO reserved VALUES ($1)", n)
			return errors.Join(err, once(0))
		})
		paid, _ := run.Charge(ctx, func(context.Context) (gen.Paid, error) { return gen.Paid{ChargeID: "ch", Cents: 5}, once(1) })
		for i := range 3 {
			got, err := run.At(strconv.Itoa(i)).Page(ctx, func(context.Context) (gen.Sundry, error) { return sundry, once(2 + i) })
			if err == nil && (!reflect.DeepEqual(got, sundry) || paid.Cents != 5) {
				t.Errorf("the steps gave %+v and %+v", got, paid)
			}
		}
		_ = run.CoolOff(ctx, 100*time.Millisecond)
		_ = run.Refund(ctx, func(context.Context) error { return once(5) })
		return nil
	})
	r.untilSQL("SELECT q_state <> 'queued' FROM queue.flow")
	r.expect("done 1", "SELECT q_state || ' ' || (SELECT count(*) FROM reserved) FROM queue.flow")
	for i := range calls {
		if n := calls[i].Load(); n != 2 {
			t.Errorf("step %d ran %d times", i, n)
		}
	}
	r.expect("true", "SELECT max(q_began_at) >= max(q_until) FROM queue.flow_q_steps")
	r.Must(r.client.Flow.Purge(t.Context(), 1))
	r.expect("0", "SELECT count(*) FROM queue.flow_q_steps")
}

func TestAnAtMostOnceStepWithNoResultLeavesItsRunUnknown(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.flow SELECT generate_series(1, 3)")
	var charges atomic.Int32
	r.flow(func(ctx context.Context, run *gen.FlowRun, n int64) error {
		_, err := run.Charge(ctx, func(context.Context) (gen.Paid, error) {
			switch {
			case charges.Add(1) > 3:
				return gen.Paid{}, nil
			case n == 1:
				return gen.Paid{}, errors.New("timeout")
			case n == 2:
				panic("crash")
			}
			return gen.Paid{}, framework.Final(errors.New("declined"))
		})
		if _, declined := errors.AsType[*framework.StepError](err); declined {
			_ = run.CoolOff(ctx, time.Millisecond)
			return errors.Join(err, run.Refund(ctx, nothing))
		}
		return nil
	})
	r.untilFlows("queued", 0)
	r.expect("unknown unknown dead", "SELECT string_agg(q_state::text, ' ' ORDER BY n) FROM queue.flow")
	r.expect("step charge: declined", lastErrors+" WHERE n = 3")
	if n := charges.Load(); n != 3 {
		t.Errorf("%d charges began", n)
	}
	r.Must(r.client.Flow.Retry(t.Context(), 1))
	r.untilFlows("done", 1)
}

func TestSignalsAreKeptInOrderAndNoneIsMissed(t *testing.T) {
	const runs, each = 40, 10
	r := newRig(t)
	r.Exec(fmt.Sprintf("INSERT INTO queue.flow SELECT generate_series(1, %d)", runs))
	r.Must(r.client.Flow.SignalNudge(t.Context(), 1))
	for range 2 {
		r.flow(func(ctx context.Context, run *gen.FlowRun, n int64) error {
			for i := range int64(each) {
				if got, err := run.At(fmt.Sprint(i)).AwaitPaid(ctx, time.Hour); err != nil {
					return err
				} else if got.Cents != i {
					t.Errorf("run %d got the signal %d in place of %d", n, got.Cents, i)
				}
			}
			if err := run.AwaitNudge(ctx, 20*time.Millisecond); n == 1 || !errors.Is(err, framework.ErrWaitOver) {
				return err
			}
			return nil
		})
	}
	var senders sync.WaitGroup
	for id := range int64(runs) {
		senders.Go(func() {
			for i := range int64(each) {
				if err := r.client.Flow.SignalPaid(t.Context(), id+1, gen.Paid{Cents: i}); err != nil {
					t.Error(err)
				}
			}
		})
	}
	senders.Wait()
	r.untilFlows("done", runs)
	r.expect(strconv.Itoa(runs-1), "SELECT count(*) FROM queue.flow_q_steps WHERE q_state = 'over'")
	if err := r.client.Flow.SignalNudge(t.Context(), 1); !errors.Is(err, framework.ErrEnded) || errors.Is(err, framework.ErrNoMessage) {
		t.Errorf("a signal to a run that is done gave %v", err)
	}
	if err := r.client.Flow.SignalNudge(t.Context(), 999); !errors.Is(err, framework.ErrNoMessage) {
		t.Errorf("a signal to no run gave %v", err)
	}
}

func TestASignalThatComesAsARunIsSuspendedWakesIt(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.flow VALUES (1)")
	r.flow(func(ctx context.Context, run *gen.FlowRun, n int64) error {
		err := run.AwaitNudge(ctx, time.Hour)
		if errors.Is(err, framework.ErrSuspended) {
			r.Must(r.client.Flow.SignalNudge(ctx, n))
		}
		return err
	})
	r.untilFlows("done", 1)
}

func TestAJoinGivesEveryChildsEnd(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.flow VALUES (1)")
	ends := make(chan string, 1)
	r.flow(func(ctx context.Context, run *gen.FlowRun, _ int64) error {
		_ = run.SpawnLeaf(ctx, gen.LeafParams{N: 1}, gen.LeafParams{N: 2}, gen.LeafParams{N: 3}, gen.LeafParams{N: 4})
		_ = run.SpawnTwig(ctx, make([]gen.TwigParams, 3000)...)
		leaves, _ := run.JoinLeaf(ctx)
		twigs, err := run.JoinTwig(ctx)
		if err == nil {
			ends <- fmt.Sprint(leaves, len(twigs), " ", twigs[2999].State)
		}
		return err
	})
	r.untilSQL("SELECT q_awaits = 'leaf' FROM queue.flow")
	r.Must(errors.Join(r.client.Leaf.Purge(t.Context(), 3), r.client.Leaf.Cancel(t.Context(), 4)))
	r.serve(gen.Handlers{Twig: gen.TwigHandlerFunc(succeed[gen.Twig]), Leaf: gen.LeafHandlerFunc(func(_ context.Context, job *framework.Job[gen.Leaf]) (gen.Paid, error) {
		if job.Message.N == 2 {
			return gen.Paid{}, framework.Fail(errors.New("no"))
		}
		return gen.Paid{ChargeID: "ch", Cents: 7}, nil
	})}, "leaf", "twig")
	if got, want := await(r, ends), "[{1 done {ch 7} } {2 dead { 0} no} {3 cancelled { 0} it was purged} {4 cancelled { 0} }] 3000 done"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	r.untilSQL("SELECT count(*) = 0 FROM queue.flow_q_wakes")
}

func TestCancellingARunCancelsItsChildren(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.flow VALUES (1); INSERT INTO queue.twig VALUES (-1)")
	r.flow(func(ctx context.Context, run *gen.FlowRun, _ int64) error {
		_ = run.SpawnTwig(ctx, make([]gen.TwigParams, 1500)...)
		_, err := run.JoinTwig(ctx)
		return err
	})
	r.untilSQL("SELECT q_awaits = 'twig' FROM queue.flow")
	if err := r.client.Flow.Update(t.Context(), 1, gen.FlowParams{N: 2}); !errors.Is(err, framework.ErrStarted) {
		t.Errorf("an update of a run that has steps gave %v", err)
	}
	r.Must(r.client.Flow.Cancel(t.Context(), 1))
	r.untilSQL("SELECT count(*) = 1500 AND NOT EXISTS (SELECT FROM queue.flow_q_wakes) FROM queue.twig WHERE q_state = 'cancelled'")
	r.expect("-1", "SELECT n FROM queue.twig WHERE q_state = 'queued'")
}

func TestARunPastALimitEndsWithTheReason(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.flow SELECT generate_series(1, 6); UPDATE queue.flow SET q_due_at = now() + interval '1h' WHERE n = 6")
	r.Exec(`INSERT INTO queue.flow_q_steps (q_run, q_name, q_key, q_state, q_began_at) SELECT 5, 'refund', n, 'done', now() FROM generate_series(1, 10000) n;
		INSERT INTO queue.flow_q_steps (q_run, q_name, q_nth, q_state, q_began_at) SELECT 6, 'nudge', n, 'sent', now() FROM generate_series(1, 1000) n`)
	r.flow(func(ctx context.Context, run *gen.FlowRun, n int64) error {
		switch n {
		case 1:
			_ = run.Refund(ctx, nothing)
		case 2:
			_, _ = run.Charge(ctx, func(context.Context) (gen.Paid, error) {
				return gen.Paid{ChargeID: strings.Repeat("x", 70_000)}, nil
			})
		case 3:
			_, _ = run.JoinTwig(ctx)
		case 4:
			run = run.At("")
		}
		return run.Refund(ctx, nothing)
	})
	r.untilFlows("dead", 5)
	for n, want := range []string{"used twice", "limit of 64 KiB", "before it has spawned", "a key is from 1", "limit of 10000 steps"} {
		r.expect("true", fmt.Sprintf("SELECT (%s WHERE n = %d) LIKE '%%%s%%'", lastErrors, n+1, want))
	}
	if err := r.client.Flow.SignalNudge(t.Context(), 6); !errors.Is(err, framework.ErrRefused) || !strings.Contains(err.Error(), "1000 unread") {
		t.Errorf("one signal too many gave %v", err)
	}
}

func TestStepsRunAtOnceAndAStaleWorkerStoresNone(t *testing.T) {
	r := newRig(t)
	r.Exec("CREATE TABLE reserved (n bigint); INSERT INTO queue.flow VALUES (1)")
	var attempts atomic.Int32
	r.flow(func(ctx context.Context, run *gen.FlowRun, _ int64) error {
		if attempts.Add(1) == 1 {
			r.Exec("UPDATE queue.flow SET q_token = NULL, q_due_at = clock_timestamp()")
			ctx = context.WithoutCancel(ctx)
		}
		var all sync.WaitGroup
		for i := range 8 {
			at := run.At(strconv.Itoa(i))
			all.Go(func() { _ = at.Refund(ctx, nothing) })
			all.Go(func() {
				_ = at.Reserve(ctx, func(ctx context.Context, tx pgx.Tx) error {
					_, err := tx.Exec(ctx, "INSERT INTO reserved VALUES ($1)", i)
					return err
				})
			})
		}
		all.Wait()
		return nil
	})
	r.untilFlows("done", 1)
	r.expect("8 16", "SELECT count(*) || ' ' || (SELECT count(*) FROM queue.flow_q_steps) FROM reserved")
}

func TestARunWithAStepOfNewerCodeIsLeftForThat(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.flow VALUES (1); INSERT INTO queue.flow_q_steps (q_run, q_name, q_state, q_began_at) VALUES (1, 'audit', 'done', now())")
	r.flow(func(context.Context, *gen.FlowRun, int64) error { return nil })
	r.untilSQL("SELECT q_state = 'queued' AND q_attempt = 0 AND q_errors::text LIKE '%waiting for a newer worker%audit%' FROM queue.flow")
}

func TestAWaitingRunKeepsItsKey(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.flow_keyed VALUES (1, 1), (1, 2), (2, 3)")
	r.serve(gen.Handlers{FlowKeyed: gen.FlowKeyedHandlerFunc(func(ctx context.Context, run *gen.FlowKeyedRun, _ *framework.Job[gen.FlowKeyed]) error {
		return errors.Join(run.Work(ctx, nothing), run.AwaitGo(ctx, time.Hour))
	})}, "flow_keyed")
	r.untilSQL("SELECT array_agg(n ORDER BY n) = '{1,3}' FROM queue.flow_keyed WHERE q_awaits = 'go'")
	r.Must(errors.Join(r.client.FlowKeyed.SignalGo(t.Context(), 2), r.client.FlowKeyed.SignalGo(t.Context(), 3)))
	r.untilSQL("SELECT count(*) = 1 FROM queue.twig")
	r.Must(r.client.FlowKeyed.SignalGo(t.Context(), 1))
	r.untilDrained("flow_keyed")
	r.expect("3 1 2", "SELECT string_agg(n::text, ' ' ORDER BY q_id) FROM queue.twig")
	r.expect("0", "SELECT count(*) FROM queue.flow_keyed_q_steps")
}

func TestACheckpointOutlastsItsAttempt(t *testing.T) {
	r := newRig(t)
	receipt, err := r.client.LongJob.Enqueue(t.Context(), gen.LongJobParams{N: 1})
	r.Must(err)
	stored := func() int64 {
		got, err := r.client.LongJob.Checkpoint(t.Context(), receipt.ID)
		r.Must(err)
		return got.Cents
	}
	renewed := make(chan struct{})
	r.serve(gen.Handlers{LongJob: gen.LongJobHandlerFunc(func(ctx context.Context, run *gen.LongJobRun, job *framework.Job[gen.LongJob]) error {
		from, err := run.Checkpoint()
		if job.Attempt > 1 {
			return framework.Fail(fmt.Errorf("from %d: %w", from.Cents, errors.Join(err, errors.New("the end"))))
		}
		if err := run.Save(ctx, gen.Paid{Cents: 1}); err != nil || stored() != 1 {
			t.Errorf("Save gave %v, and stored %d", err, stored())
		}
		r.Must(run.Set(gen.Paid{Cents: 2}))
		<-renewed
		return errors.Join(run.Set(gen.Paid{Cents: 3}), errors.New("again"))
	})}, "long_job")
	r.Until("a renewal to store the checkpoint", func() bool { return stored() == 2 })
	close(renewed)
	r.untilSQL("SELECT q_errors -> -1 ->> 'error' = 'from 3: the end' FROM queue.long_job")
}

func TestChildrenAreCancelledHoweverTheirCancelledRunEnds(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.flow VALUES (1), (2), (3)")
	handle := func(ctx context.Context, run *gen.FlowRun, n int64) error {
		if _ = run.SpawnTwig(ctx, gen.TwigParams{N: n}); n == 1 {
			_, _ = run.Charge(ctx, func(ctx context.Context) (gen.Paid, error) {
				<-ctx.Done()
				return gen.Paid{}, ctx.Err()
			})
		}
		_, err := run.JoinTwig(ctx)
		return err
	}
	stop := r.flow(handle)
	r.untilSQL("SELECT count(q_awaits) = 2 AND EXISTS (SELECT FROM queue.flow_q_steps WHERE q_state = 'begun') FROM queue.flow")
	r.Must(r.client.Flow.Cancel(t.Context(), 1))
	r.untilFlows("unknown", 1)
	r.Must(errors.Join(stop(), r.client.Flow.Cancel(t.Context(), 2), r.client.Flow.Purge(t.Context(), 2)))
	r.flow(handle)
	r.untilSQL("SELECT array_agg(n ORDER BY n) IS NOT DISTINCT FROM '{1,2}' FROM queue.twig WHERE q_state = 'cancelled'")
	r.Exec("TRUNCATE queue.twig")
	r.untilFlows("done", 1)
	r.untilSQL("SELECT array_agg(q_run ORDER BY q_run) = '{1,3}' FROM queue.flow_q_spawn")
}

func TestARunThatSavesAllTheTimeKeepsItsLease(t *testing.T) {
	r := newRig(t)
	r.Exec(`CREATE FUNCTION slow() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_sleep(0.05); RETURN NEW; END';
		CREATE TRIGGER slow BEFORE UPDATE OF q_checkpoint ON queue.long_job FOR EACH ROW EXECUTE FUNCTION slow()`)
	_, err := r.client.LongJob.Enqueue(t.Context(), gen.LongJobParams{N: 1})
	r.Must(err)
	ended := make(chan error, 10)
	r.serve(gen.Handlers{LongJob: gen.LongJobHandlerFunc(func(ctx context.Context, run *gen.LongJobRun, _ *framework.Job[gen.LongJob]) (err error) {
		for i := int64(0); i < 40 && err == nil; i++ {
			err = errors.Join(run.Save(ctx, gen.Paid{Cents: i}), ctx.Err())
		}
		ended <- err
		return nil
	})}, "long_job")
	r.Must(await(r, ended))
}
