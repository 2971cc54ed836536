package integration

import (
	"context"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// poolOfOne is a pool that one connection not given back leaves empty.
func (r *rig) poolOfOne() *pgxpool.Pool {
	return pgtest.Connect(r, r.url, func(c *pgxpool.Config) { c.MaxConns = 1 })
}

// The worker has one slot and one connection, so each attempt needs the one before it to have freed both.
func TestPanicAroundATransactionFailsOnlyItsAttempt(t *testing.T) {
	r := newRig(t)
	places := []string{"middleware, before", "middleware, after", "hook, before", "hook, after", "handler", "nowhere"}
	r.fill("ledger", len(places))
	panicIn := func(place string, id int64, attempt int) {
		if places[id-1] == place && attempt == 1 {
			panic(place)
		}
	}
	config := concurrency("ledger", 1)
	config.Middleware = []framework.Middleware{func(ctx context.Context, call framework.Call, next func(context.Context) error) error {
		job := call.Jobs[0]
		panicIn("middleware, before", job.ID, job.Attempt)
		defer panicIn("middleware, after", job.ID, job.Attempt)
		return next(ctx)
	}}
	r.run(buildFor(r, r.poolOfOne(), config, txHandler[gen.Ledger](func(ctx context.Context, tx pgx.Tx, job *framework.Job[gen.Ledger]) error {
		client := r.client.WithTx(tx).WithHook(func(ctx context.Context, _ framework.EnqueueCall, next func(context.Context, string) error) error {
			panicIn("hook, before", job.ID, job.Attempt)
			defer panicIn("hook, after", job.ID, job.Attempt)
			return next(ctx, "")
		})
		_, err := client.Plain.Enqueue(ctx, gen.PlainParams{N: job.Message.N})
		panicIn("handler", job.ID, job.Attempt)
		return err
	})))
	r.untilDrained("ledger")
	r.expectRows("ledger", "done/2 done/2 done/2 done/2 done/2 done/1")
	r.expect("5", "SELECT count(*) FROM queue.ledger WHERE starts_with(q_errors->0->>'error', 'panic: ' || ($1::text[])[n])", places)
	r.expect("{1,2,3,4,5,6}", "SELECT array_agg(n ORDER BY n) FROM queue.plain")
}

func TestPanicInAHookReachesTheCallerAndSparesTheClient(t *testing.T) {
	r := newRig(t)
	var panics string
	client := gen.NewClient(r.poolOfOne()).WithHook(func(ctx context.Context, _ framework.EnqueueCall, next func(context.Context, string) error) error {
		if panics == "before" {
			panic(panics)
		}
		err := next(ctx, "")
		if panics == "after" {
			panic(panics)
		}
		return err
	})
	ctx, cancel := context.WithTimeout(t.Context(), pgtest.Patience)
	defer cancel()
	enqueue := func() (recovered string) {
		defer func() { recovered, _ = recover().(string) }()
		_, err := client.Plain.EnqueueMany(ctx, []gen.PlainParams{{Note: new(panics)}})
		r.Must(err)
		return ""
	}
	for _, panics = range []string{"before", "after", ""} {
		if got := enqueue(); got != panics {
			t.Errorf("the caller recovered %q, want %q", got, panics)
		}
	}
	r.expect(`{after,""}`, "SELECT array_agg(note ORDER BY q_id) FROM queue.plain")
}
