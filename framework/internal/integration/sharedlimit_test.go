package integration

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func (g *gauge) during(work time.Duration) {
	g.add(1)
	time.Sleep(work)
	g.add(-1)
}

func TestQueuesShareALimitAndNoneIsStarved(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.prompt SELECT 'm', 0, generate_series(1, 5000)")
	var running gauge
	for range 2 {
		work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Prompt]) error {
			running.during(10 * time.Millisecond)
			return nil
		})
	}
	r.Until("the limit to be full", func() bool { return running.add(0) == 4 })
	r.fill("ping", 40)
	work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Ping]) error {
		running.during(10 * time.Millisecond)
		return nil
	})
	r.untilDrained("ping")
	r.expect("true", "SELECT count(*) > 2500 FROM queue.prompt")
	if peak := running.add(0); peak != 4 {
		t.Errorf("%d handlers ran at once", peak)
	}
	r.Must(r.client.Provider.SetGlobalConcurrency(t.Context(), 9))
	r.Until("the new limit to be used", func() bool { return running.add(0) > 4 })
}

func TestAKilledWorkersPlacesComeBack(t *testing.T) {
	r := newRig(t)
	r.fill("ping", 4)
	pool, proxy := r.proxied()
	var running gauge
	stop := r.run(build(r, pool, framework.Config{DrainTimeout: time.Millisecond}, func(ctx context.Context, _ *framework.Job[gen.Ping]) error {
		running.add(1)
		<-ctx.Done()
		running.add(-1)
		return ctx.Err()
	}))
	r.Until("the limit to be full", func() bool { return running.add(0) == 4 })
	proxy.Close()
	r.Exec("INSERT INTO queue.prompt SELECT 'm', 1, generate_series(1, 8)")
	work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Prompt]) error {
		running.during(time.Millisecond)
		return nil
	})
	r.untilDrained("prompt")
	if _ = stop(); running.add(0) != 4 {
		t.Errorf("%d handlers ran at once", running.add(0))
	}
}

func TestEachKeyOfALimitHasItsOwnRateInUnitsOfCost(t *testing.T) {
	r := newRig(t)
	r.Must(r.client.Tokens.SetKeyRate(t.Context(), gen.TokensKey{Model: "slow"}, 5, time.Hour))
	since := time.Now()
	r.Exec(`INSERT INTO queue.prompt VALUES ('slow', 6, -1), ('usual', 101, -2), ('usual', -1, -3);
		INSERT INTO queue.prompt SELECT 'slow', 5, generate_series(1, 500); INSERT INTO queue.prompt SELECT 'usual', 5, generate_series(1, 20)`)
	starts := map[string]chan time.Time{"slow": make(chan time.Time, 500), "usual": make(chan time.Time, 20)}
	for range 2 {
		work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Prompt]) error {
			starts[job.Message.Model] <- time.Now()
			return nil
		})
	}
	r.expectPace(starts["usual"], since, 20, 20)
	r.untilSQL("SELECT count(*) FILTER (WHERE q_deferred AND q_token IS NULL) > 490 AND count(*) FILTER (WHERE q_state = 'dead') = 3 FROM queue.prompt")
	if n := len(starts["slow"]); n != 1 {
		t.Errorf("%d messages started at one an hour", n)
	}
	r.expect("it costs 6, and the limit tokens gives only 5 in a whole period|it costs 101, and the limit tokens gives only 100 in a whole period|its cost in the limit tokens is -1",
		"SELECT string_agg(split_part(q_errors -> 0 ->> 'error', ';', 1), '|' ORDER BY n DESC) FROM queue.prompt WHERE q_state = 'dead' AND q_attempt = 0")

	// The backlog that was put off for weeks comes back.
	r.Must(r.client.Tokens.SetKeyRate(t.Context(), gen.TokensKey{Model: "slow"}, 500_000, time.Second))
	r.untilDrained("prompt")
}

// The change has called back all that was stored when it committed, and these were still on their way.
func TestWhatIsPutOffAsALimitChangesComesBack(t *testing.T) {
	r := newRig(t)
	r.Exec(`CREATE FUNCTION change() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE qgen.limits SET rate_count = NULL, rate_seconds = NULL; RETURN NULL; END';
		CREATE TRIGGER change AFTER UPDATE ON queue.prompt FOR EACH ROW WHEN (NEW.q_deferred) EXECUTE FUNCTION change()`)
	r.Must(r.client.Tokens.SetRate(t.Context(), 1, time.Hour))
	r.Exec("INSERT INTO queue.prompt SELECT 'm', 1, generate_series(1, 10)")
	work(r, framework.Config{}, succeed[gen.Prompt])
	r.untilDrained("prompt")
}

func TestThrottledBrakesEveryQueueOfALimit(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.prompt VALUES ('m', 1, 1)")
	work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Prompt]) error {
		return framework.Throttled(time.Hour, errors.New("429"))
	})
	r.untilSQL("SELECT count(*) = 2 FROM qgen.buckets WHERE (state ->> 'paused_until')::timestamptz > now() + interval '50 minutes'")
	r.fill("ping", 3)
	var started atomic.Int32
	work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Ping]) error {
		started.Add(1)
		return nil
	})
	r.untilSQL(`SELECT state @? '$.holders[*] ? (@.queue == "ping" && exists(@.since))' FROM qgen.buckets WHERE name = 'provider'`)
	if started.Load() > 0 {
		t.Error("another queue went on")
	}
	r.Must(r.client.Provider.SetGlobalConcurrency(t.Context(), 3))
	r.untilDrained("ping")
}

func TestAQueueKeepsToItsRateAndToEachKeysAtOnce(t *testing.T) {
	r := newRig(t)
	r.Must(r.client.BothRates.SetKeyRate(t.Context(), gen.BothRatesKey{Region: "free"}, 1000, time.Second))
	since := time.Now()
	r.Exec("INSERT INTO queue.both_rates SELECT region, n FROM unnest('{usual,free}'::text[]) region, generate_series(1, 40) n")
	all, usual := make(chan time.Time, 80), make(chan time.Time, 40)
	for range 2 {
		work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.BothRates]) error {
			if all <- time.Now(); job.Message.Region == "usual" {
				usual <- time.Now()
			}
			return nil
		})
	}
	r.expectPace(all, since, 80, 50)
	r.expectPace(usual, since, 40, 20)
}

func TestAWorkerWithOneSlotGetsItsTurnAtAKeysRate(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.prompt SELECT 'm', 5, generate_series(1, 1000)")
	var busy, narrow atomic.Int32
	count := func(starts *atomic.Int32) func(context.Context, *framework.Job[gen.Prompt]) error {
		return func(context.Context, *framework.Job[gen.Prompt]) error {
			starts.Add(1)
			return nil
		}
	}
	work(r, framework.Config{}, count(&busy))
	r.Until("the rate to be taken", func() bool { return busy.Load() > 2 })
	work(r, framework.Config{Concurrency: 1}, count(&narrow))
	r.Until("the worker with one slot to start some", func() bool { return narrow.Load() > 2 })
}

var embedNothing = gen.EmbedHandlerFunc(func(context.Context, []*framework.Job[gen.Embed]) error { return nil })

func (r *rig) workEmbed() {
	worker, err := gen.NewWorker(r.Pool, gen.Handlers{Embed: embedNothing},
		framework.Config{Queues: []string{"embed"}, Logger: slog.New(slog.NewTextHandler(r.log, nil))})
	r.Must(err)
	r.run(worker)
}

func TestACallThatWaitsForALimitLeavesAScarceSlotToOtherQueues(t *testing.T) {
	r := newRig(t)
	r.Must(r.client.Gateway.SetRate(t.Context(), 1, time.Hour))
	r.Exec("INSERT INTO queue.embed SELECT 'm', 0, generate_series(1, 20)")
	worker, err := gen.NewWorker(r.Pool, gen.Handlers{Embed: embedNothing, Plain: gen.PlainHandlerFunc(succeed[gen.Plain])},
		framework.Config{Queues: []string{"embed", "plain"}, Concurrency: 1, Logger: slog.New(slog.NewTextHandler(r.log, nil))})
	r.Must(err)
	r.run(worker)
	r.untilSQL(`SELECT count(*) = 1 FROM qgen.buckets WHERE state @? '$.holders[*].since'`)
	r.fill("plain", 20)
	r.untilDrained("plain")
	r.expect("true", "SELECT count(*) >= 15 FROM queue.embed WHERE q_state = 'queued'")
	r.Must(r.client.Gateway.ResetRate(t.Context()))
	r.untilDrained("embed")
}

func TestABatchDoesNotWaitForAnotherKeyAndWhatWaitsCanExpire(t *testing.T) {
	r := newRig(t)
	r.Must(r.client.Tokens.SetKeyRate(t.Context(), gen.TokensKey{Model: "slow"}, 1, time.Hour))
	r.Exec("INSERT INTO queue.embed SELECT CASE WHEN n % 2 = 0 THEN 'slow' ELSE 'usual' END, 1, n FROM generate_series(1, 60) n")
	r.workEmbed()
	r.untilSQL("SELECT count(*) = 0 FROM queue.embed WHERE model = 'usual'")

	r.Exec("DELETE FROM queue.embed")
	r.Must(r.client.Gateway.SetRate(t.Context(), 1, time.Hour))
	r.Exec("INSERT INTO queue.embed VALUES ('usual', 1, 1)")
	r.untilDrained("embed")
	r.Exec("INSERT INTO queue.embed (model, size, n, q_enqueued_at) VALUES ('usual', 1, 2, now() - interval '59:59.5')")
	r.untilSQL("SELECT count(*) = 1 FROM queue.embed WHERE q_state = 'dead' AND q_errors::text LIKE '%expired%'")
}

func TestAStartThatComesTooLateForAFastLimitDoesNotUseUpASlowOne(t *testing.T) {
	r := newRig(t)
	r.Must(r.client.Gateway.SetRate(t.Context(), 1, time.Hour))
	r.Exec(`CREATE SEQUENCE writes;
		CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN
			IF nextval('writes') = 1 THEN PERFORM pg_sleep(0.2); END IF;
			RETURN NULL;
		END$$;
		CREATE TRIGGER stall AFTER INSERT ON qgen.buckets FOR EACH ROW EXECUTE FUNCTION stall()`)
	r.Exec("INSERT INTO queue.embed VALUES ('usual', 1, 1)")
	r.workEmbed()
	r.untilDrained("embed")
	r.expect("1", "SELECT count(*) FROM qgen.buckets WHERE (state ->> 'next')::timestamptz > now() + interval '59 minutes'")
}

func TestACallThatWaitsForALongHandlersPlaceLeavesASlowRateToOtherQueues(t *testing.T) {
	r := newRig(t)
	r.Must(r.client.Provider.SetGlobalConcurrency(t.Context(), 1))
	r.Must(r.client.Tokens.SetRate(t.Context(), 2, time.Second))
	r.Exec("INSERT INTO queue.prompt SELECT 'm', 1, generate_series(1, 10)")
	var calls atomic.Int32
	drained := make(chan bool)
	defer close(drained)
	work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Prompt]) error {
		if calls.Add(1) == 3 { // the quick ones have led the worker to pay ahead for the next
			<-drained
		}
		return nil
	})
	r.Until("the long handler to start", func() bool { return calls.Load() == 3 })
	r.workEmbed()
	for n := range 3 {
		r.Exec("INSERT INTO queue.embed VALUES ('m', 1, $1)", n)
		r.untilDrained("embed")
	}
}
