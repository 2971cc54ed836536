package integration

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/framework/internal/engine/report"
	"github.com/qgen-go/qgen/internal/control/schema"
	"github.com/qgen-go/qgen/internal/store/figures"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// turnstile keeps handlers until a test lets them go, and fails it if one starts beyond a limit.
type turnstile struct {
	*rig
	running, most atomic.Int64
	pass          chan bool
}

func newTurnstile(r *rig, most int64) *turnstile {
	s := &turnstile{rig: r, pass: make(chan bool)}
	s.most.Store(most)
	return s
}

func held[M any](s *turnstile) handler[M] {
	return func(context.Context, *framework.Job[M]) error {
		defer s.running.Add(-1)
		if n := s.running.Add(1); n > s.most.Load() {
			s.Errorf("%d handlers run at once, and %d may", n, s.most.Load())
		}
		select {
		case <-s.pass:
		case <-s.Context().Done():
		}
		return nil
	}
}

func (s *turnstile) untilRunning(n int64) {
	s.Helper()
	s.Until(fmt.Sprint(n, " handlers to run"), func() bool { return s.running.Load() == n })
}

func (s *turnstile) let(n int) {
	for range n {
		s.pass <- true
	}
}

func (r *rig) runAll(config framework.Config, handlers gen.Handlers, queues ...string) *framework.Worker {
	r.Helper()
	config.Queues, config.Logger = queues, slog.New(slog.NewTextHandler(r.log, nil))
	worker, err := gen.NewWorker(r.Pool, handlers, config)
	r.Must(err)
	r.run(worker)
	return worker
}

// serving is what a worker reports of one of its queues.
func (r *rig) serving(worker *framework.Worker, queue string) figures.Serving {
	status, err := (*engine.Worker)(worker).Status(r.Context())
	r.Must(err)
	return status.Queues[slices.IndexFunc(status.Queues, func(q report.QueueStatus) bool { return q.Queue == queue })].Serving
}

func leasedIn(queue string) string {
	return "(SELECT count(*) FROM queue." + queue + " WHERE q_state = 'queued' AND q_token IS NOT NULL)"
}

func TestWorkersCapIsSharedBeforeLeasing(t *testing.T) {
	r := newRig(t)
	s := newTurnstile(r, 6)
	r.fill("plain", 200)
	worker := r.runAll(framework.Config{Concurrency: 6, PollInterval: 20 * time.Millisecond}, gen.Handlers{
		Plain: held[gen.Plain](s), Paced: held[gen.Paced](s), Traced: gen.TracedHandlerFunc(held[gen.Traced](s)), Mail: held[gen.Mail](s),
	}, "plain", "paced", "traced", "mail")
	s.untilRunning(6) // a lone queue has it all

	r.fill("mail", 50)
	r.fill("paced", 50)
	r.Until("the others to wait", func() bool { return r.serving(worker, "mail").AtCap && r.serving(worker, "paced").AtCap })
	r.expect("6 0 0", "SELECT concat_ws(' ', "+leasedIn("plain")+", (SELECT sum(q_attempt) FROM queue.mail), (SELECT count(*) FROM qgen.rates WHERE next_at > 'epoch'))")

	r.Until("the queues to have two slots each", func() bool {
		s.untilRunning(6)
		even := scalar[bool](r, "SELECT "+leasedIn("plain")+" = 2 AND "+leasedIn("mail")+" = 2 AND "+leasedIn("paced")+" = 2")
		s.let(1)
		return even
	})
}

func TestBatchThatWaitsLeavesTheCapToOthers(t *testing.T) {
	r := newRig(t)
	r.fill("traced_bulk", 2)
	r.fill("plain", 20)
	r.runAll(framework.Config{Concurrency: 1, PollInterval: 20 * time.Millisecond}, gen.Handlers{
		Plain: handler[gen.Plain](succeed[gen.Plain]), TracedBulk: gen.TracedBulkHandlerFunc(func(context.Context, []*framework.Job[gen.TracedBulk]) error { return nil }),
	}, "traced_bulk", "plain")
	r.untilDrained("plain")
	r.untilDrained("traced_bulk")
}

func TestNegativeCapIsRefused(t *testing.T) {
	r := newRig(t)
	_, err := newWorker(r.Pool, framework.Config{Concurrency: -1}, handler[gen.Plain](succeed[gen.Plain]))
	r.expectError(err, "Config.Concurrency is negative")
}

func TestWorkersFollowAStoredConcurrency(t *testing.T) {
	t.Parallel()
	for name, config := range map[string]framework.Config{"notified": {PollInterval: time.Hour}, "polling": {PollOnly: true, PollInterval: 20 * time.Millisecond}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			if throughPgBouncer {
				config.PollInterval = 20 * time.Millisecond
			}
			s := newTurnstile(r, 2)
			r.fill("plain", 100)
			r.Must(r.client.Plain.SetConcurrency(t.Context(), 2))
			config.Overrides = concurrency("plain", 4).Overrides
			work(r, config, held[gen.Plain](s))
			s.untilRunning(2)
			r.untilSQL("SELECT sum(q_attempt) = 2 FROM queue.plain") // the rest of its first lease went back at no cost
			if config.PollInterval == time.Hour {
				r.untilSQL(workerListens)
			}

			s.most.Store(7)
			r.Must(r.client.Plain.SetConcurrency(t.Context(), 7))
			s.untilRunning(7)

			r.Must(r.client.Plain.ResetConcurrency(t.Context()))
			r.untilLogged("from=7 to=4")
			s.most.Store(4)
			s.let(30)
			s.untilRunning(4)
		})
	}
}

func TestLoweredConcurrencyGivesBackWhatWaits(t *testing.T) {
	r := newRig(t)
	s := newTurnstile(r, 1)
	r.fill("mail", 40)
	r.Must(r.client.Mail.SetConcurrency(t.Context(), 1))
	worker := r.runAll(framework.Config{}, gen.Handlers{Mail: held[gen.Mail](s)}, "mail")
	s.untilRunning(1)
	r.untilSQL("SELECT " + leasedIn("mail") + " = 1")
	if got := r.serving(worker, "mail").Concurrency; got != 1 {
		t.Errorf("it reports a concurrency of %d", got)
	}
	s.let(40)
	r.untilSQL("SELECT bool_and(q_state = 'done' AND q_attempt = 1) FROM queue.mail")
}

func TestWorkersFollowAStoredGlobalConcurrency(t *testing.T) {
	r := newRig(t)
	s := newTurnstile(r, 8)
	r.fill("capped", 100)
	r.Must(r.client.Capped.SetGlobalConcurrency(t.Context(), 8))
	for range 2 {
		work(r, framework.Config{}, held[gen.Capped](s))
	}
	s.untilRunning(8)

	r.Must(r.client.Capped.SetGlobalConcurrency(t.Context(), 2))
	// By its second grant from now, each has read the new total.
	for range 2 {
		r.untilSQL("SELECT count(*) = 2 FROM qgen.slots WHERE expires_at > $1", scalar[time.Time](r, "SELECT clock_timestamp() + '2s'"))
	}
	s.most.Store(2)
	s.let(20)
	s.untilRunning(2)

	s.most.Store(5)
	r.Must(r.client.Capped.ResetGlobalConcurrency(t.Context()))
	s.untilRunning(5)
}

func TestConcurrencyIsFollowedOnceTheTablesAreUpgraded(t *testing.T) {
	r := newRig(t)
	r.Exec("ALTER TABLE qgen.queues DROP concurrency, DROP global_concurrency")
	s := newTurnstile(r, 9)
	r.fill("capped", 100)
	config := concurrency("capped", 3)
	config.PollInterval = 20 * time.Millisecond
	work(r, config, held[gen.Capped](s))
	s.let(30) // so that its statements are prepared
	s.untilRunning(3)
	r.expectError(r.client.Capped.SetConcurrency(t.Context(), 9), "qgen migrate")

	upgrades, err := schema.Upgrades()
	r.Must(err)
	r.Exec(upgrades[1])
	r.Must(errors.Join(r.client.Capped.SetConcurrency(t.Context(), 9), r.client.Capped.SetGlobalConcurrency(t.Context(), 20)))
	s.untilRunning(9)
}

func TestConcurrencyIsSetInTheCallersTransaction(t *testing.T) {
	r := newRig(t)
	tx := r.begin("SELECT")
	inside := r.client.WithTx(tx)
	for _, n := range []int{0, -1, 100_001} {
		if err := inside.Plain.SetConcurrency(t.Context(), n); !errors.Is(err, framework.ErrRefused) {
			t.Errorf("a concurrency of %d gives %v", n, err)
		}
	}
	r.Must(inside.Plain.SetConcurrency(t.Context(), 3))
	const stored = "SELECT concurrency FROM qgen.queues WHERE name = 'plain'"
	r.expect("NULL", stored)
	r.Must(tx.Commit(t.Context()))
	r.expect("3", stored)
}
