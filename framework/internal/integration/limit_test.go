package integration

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// These tests check only that nothing starts too early, which a slow machine cannot cause.

// workPaced starts workers that report each start, and then return what outcome does.
func (r *rig) workPaced(workers int, outcome handler[gen.Paced]) (starts <-chan time.Time, stop func()) {
	times := make(chan time.Time, 10000)
	var stops []func() error
	for range workers {
		stops = append(stops, work(r, framework.Config{}, func(ctx context.Context, job *framework.Job[gen.Paced]) error {
			times <- time.Now()
			return outcome(ctx, job)
		}))
	}
	return times, func() {
		for _, stop := range stops {
			r.Must(stop())
		}
	}
}

// expectPace checks that the next n starts, none of which can be before since, keep to a rate.
func (r *rig) expectPace(starts <-chan time.Time, since time.Time, n int, perSecond float64) {
	r.Helper()
	const slack = 15 * time.Millisecond // for telling the database's clock
	for i := range n {
		if after, least := await(r, starts).Sub(since), time.Duration(float64(i)/perSecond*float64(time.Second)); after < least-slack {
			r.Fatalf("start %d came after %s, and at %g a second it takes %s", i, after, perSecond, least)
		}
	}
}

func TestRateIsSharedAndEarnsNoBurst(t *testing.T) {
	r := newRig(t)
	for range 2 { // the second time after an idle spell and a restart
		starts, stop := r.workPaced(3, succeed[gen.Paced])
		r.untilSQL("SELECT next_at < now() - interval '500 ms' FROM qgen.rates")
		since := time.Now()
		r.fill("paced", 75)
		r.expectPace(starts, since, 75, 50)
		stop()
	}
	r.expect("150", "SELECT count(*) FROM queue.paced WHERE q_state = 'done' AND q_attempt = 1")
}

func TestSetRateOutlastsARestart(t *testing.T) {
	r := newRig(t)
	r.Must(r.client.Paced.SetRate(t.Context(), 1, time.Hour))
	r.fill("paced", 2000)
	starts, stop := r.workPaced(2, succeed[gen.Paced])
	await(r, starts)
	// It holds no message for the hour, and lets none start early after a restart.
	r.untilSQL("SELECT count(q_token) = 0 FROM queue.paced")
	stop()
	starts, _ = r.workPaced(2, succeed[gen.Paced])
	r.Must(r.client.Paced.SetRate(t.Context(), 1, time.Hour))
	r.expect("true", "SELECT next_at > now() + interval '50 minutes' FROM qgen.rates")

	since := time.Now()
	r.Must(r.client.Paced.SetRate(t.Context(), 10, time.Second))
	r.expectPace(starts, since, 12, 10)
	r.Must(r.client.Paced.SetRate(t.Context(), 100_000, time.Second))
	r.untilDrained("paced")
	r.expect("2000", "SELECT count(*) FROM queue.paced WHERE q_attempt = 1")

	r.Must(r.client.Paced.ResetRate(t.Context()))
	r.expect("NULL", "SELECT per_second FROM qgen.rates")
	r.expectError(r.client.Paced.SetRate(t.Context(), 20, 1), "20, time.Second")
	r.expectError(r.client.Paced.SetRate(t.Context(), 0, time.Second), "not between")
}

func TestThrottledBrakesEveryWorkerAndRecovers(t *testing.T) {
	r := newRig(t)
	const pause = 3 * time.Second
	r.fill("paced", 300)
	var throttled atomic.Pointer[time.Time]
	starts, _ := r.workPaced(3, func(_ context.Context, job *framework.Job[gen.Paced]) error {
		if job.Message.N == 30 && throttled.CompareAndSwap(nil, new(time.Now())) {
			return framework.Throttled(pause, errors.New("429"))
		}
		return nil
	})
	r.untilDrained("paced")
	r.expect("300", "SELECT count(*) FROM queue.paced WHERE q_state = 'done' AND q_attempt = 1")
	r.expect("0.5", "SELECT brake FROM qgen.rates")

	perSecond := map[int]int{}
	for range len(starts) {
		if after := (<-starts).Sub(*throttled.Load()); after > 0 {
			perSecond[int(after/time.Second)]++
		}
	}
	// In the first second the others learn of it. The fourth is at a little over half the rate.
	if perSecond[1]+perSecond[2] > 1 || perSecond[3] > 30 {
		t.Errorf("starts in each second after it: %v", perSecond)
	}
}

func TestThrottledWithoutARatePutsOffOnlyItsMessage(t *testing.T) {
	r := newRig(t)
	r.fill("brisk", 3)
	work(r, concurrency("brisk", 1), func(_ context.Context, job *framework.Job[gen.Brisk]) error {
		if job.Message.N == 1 {
			return framework.Throttled(time.Hour, errors.New("429"))
		}
		return nil
	})
	r.untilSQL("SELECT count(*) = 2 FROM queue.brisk WHERE q_state = 'done'")
	r.expectRows("brisk", "queued/0 done/1 done/1")
}

// gauge counts the handlers that are running.
type gauge struct {
	mu        sync.Mutex
	now, peak int
}

func (g *gauge) add(n int) (peak int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.now += n
	g.peak = max(g.peak, g.now)
	return g.peak
}

func TestGlobalConcurrencyHoldsAsWorkersComeAndGo(t *testing.T) {
	r := newRig(t)
	r.fill("capped", 100000)
	var running gauge
	join := func() func() error {
		var worked atomic.Bool
		stop := work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Capped]) error {
			running.add(1)
			defer running.add(-1)
			worked.Store(true)
			time.Sleep(20 * time.Millisecond) // the work
			return nil
		})
		r.Until("the new worker to get a share", worked.Load)
		return stop
	}
	first := join()
	join()
	join()
	r.untilSQL("SELECT array_agg(granted ORDER BY granted) = '{1,2,2}' FROM qgen.slots")
	r.Must(first())
	r.expect("2", "SELECT count(*) FROM qgen.slots")
	r.untilSQL("SELECT array_agg(granted ORDER BY granted) = '{2,3}' FROM qgen.slots")
	if peak := running.add(0); peak != 5 {
		t.Errorf("%d handlers ran at once", peak)
	}
}

func TestDeadWorkersShareIsFreed(t *testing.T) {
	r := newRig(t)
	r.fill("capped", 20)
	cmd, lines := r.child(t.Context(), "capped")
	for range 5 {
		lines.Scan()
	}
	handle, jobs := forward[gen.Capped](20)
	work(r, framework.Config{}, handle)
	r.untilSQL("SELECT count(*) = 2 FROM qgen.slots")
	joined := scalar[time.Time](r, "SELECT now()")
	r.untilSQL("SELECT min(expires_at) > $1::timestamptz + interval '3 s' FROM qgen.slots", joined)
	if len(jobs) > 0 {
		t.Error("a message started while the other worker ran five")
	}
	r.Must(cmd.Process.Kill())
	_ = cmd.Wait()
	r.untilDrained("capped")
	r.untilSQL("SELECT array_agg(granted) = '{5}' FROM qgen.slots")
}

func TestWorkerThatCannotKeepItsGrantStopsItsHandlers(t *testing.T) {
	r := newRig(t)
	r.fill("capped", 1)
	started, cancelled := make(chan bool, 9), make(chan bool, 9)
	stop := work(r, framework.Config{DrainTimeout: time.Second}, func(ctx context.Context, _ *framework.Job[gen.Capped]) error {
		started <- true
		<-ctx.Done()
		cancelled <- true
		return ctx.Err()
	})
	await(r, started)
	tx := r.begin("LOCK qgen.slots")
	await(r, cancelled)
	r.untilLogged("cannot keep the grant")
	r.Must(tx.Rollback(t.Context()))
	await(r, started)
	_ = stop()
}
