package integration

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// crowd is callers who enqueue at once, on a pool whose connections are taken until they all have.
type crowd struct {
	*rig
	pool   *pgxpool.Pool
	client *gen.Client
}

func newCrowd(r *rig, configure func(*pgxpool.Config)) *crowd {
	config := r.Pool.Config()
	config.MaxConns = 4
	configure(config)
	pool, err := pgxpool.NewWithConfig(r.Context(), config)
	r.Must(err)
	r.Cleanup(pool.Close)
	return &crowd{rig: r, pool: pool, client: gen.NewClient(pool)}
}

// enqueue makes n calls while the pool has no connection to give, so that all but the first two are gathered.
func (c *crowd) enqueue(n int, call func(ctx context.Context, n int64) (framework.Receipt, error)) (wait func() ([]framework.Receipt, []error)) {
	var taken []*pgxpool.Conn
	for range c.pool.Config().MaxConns {
		conn, err := c.pool.Acquire(c.Context())
		c.Must(err)
		taken = append(taken, conn)
	}
	receipts, errs := make([]framework.Receipt, n), make([]error, n)
	var callers sync.WaitGroup
	for i := range n {
		ctx := &watchedContext{Context: c.Context(), waiting: make(chan struct{})}
		callers.Go(func() { receipts[i], errs[i] = call(ctx, int64(i)) })
		await(c.rig, ctx.waiting)
	}
	for _, conn := range taken {
		conn.Release()
	}
	return func() ([]framework.Receipt, []error) {
		callers.Wait()
		return receipts, errs
	}
}

// watchedContext tells when its caller has begun to wait.
type watchedContext struct {
	context.Context
	once    sync.Once
	waiting chan struct{}
}

func (w *watchedContext) Done() <-chan struct{} {
	w.once.Do(func() { close(w.waiting) })
	return w.Context.Done()
}

const commits = "SELECT count(DISTINCT xmin::text) FROM queue."

func TestGatheredCallsKeepTheirOwnOptionsAndReceipts(t *testing.T) {
	r := newRig(t)
	c := newCrowd(r, func(*pgxpool.Config) {})
	group, err := r.client.Charge.OpenGroup(t.Context())
	r.Must(err)
	// The gathered calls would each go alone if they had to wait for the first two, at the group or to add a page.
	r.Exec("INSERT INTO queue.charge (n) VALUES (-1); DELETE FROM queue.charge")
	traced := c.client.WithHook(func(ctx context.Context, _ framework.EnqueueCall, next func(context.Context, string) error) error {
		return next(ctx, framework.MetadataFrom(ctx)["n"])
	})
	receipts, errs := c.enqueue(50, func(ctx context.Context, n int64) (framework.Receipt, error) {
		if n%2 == 0 || n == 1 {
			return c.client.Charge.Enqueue(ctx, gen.ChargeParams{N: n})
		}
		ctx = framework.WithMetadata(ctx, framework.Metadata{"n": fmt.Sprint(n)})
		return traced.Charge.Enqueue(ctx, gen.ChargeParams{N: n}, framework.Priority(2), framework.InGroup(group), framework.Delay(time.Duration(n)*time.Hour))
	})()
	r.Must(errors.Join(errs...))
	r.expect("3", commits+"charge")
	r.expect("50", `SELECT count(*) FROM queue.charge WHERE q_id = ($1::bigint[])[n + 1] AND CASE
		WHEN n % 2 = 0 OR n = 1 THEN q_priority = 1 AND num_nonnulls(q_group, q_trace, q_metadata) = 0 AND q_due_at <= now()
		ELSE q_priority = 2 AND q_group = $2 AND q_trace = n::text AND q_metadata ->> 'n' = n::text AND round(extract(epoch FROM q_due_at - now()) / 3600) = n END`,
		mapped(receipts, func(r framework.Receipt) int64 { return r.ID }), group)
}

func TestGatheredTwins(t *testing.T) {
	r := newRig(t)
	c := newCrowd(r, func(*pgxpool.Config) {})
	for queue, call := range map[string]func(ctx context.Context, n int64) (framework.Receipt, error){
		"single": func(ctx context.Context, n int64) (framework.Receipt, error) {
			return c.client.Single.Enqueue(ctx, gen.SingleParams{N: new(n / 2), Note: new(fmt.Sprint(n % 2))})
		},
		"latest": func(ctx context.Context, n int64) (framework.Receipt, error) {
			return c.client.Latest.Enqueue(ctx, gen.LatestParams{N: n / 2, Note: fmt.Sprint(n % 2)})
		},
	} {
		receipts, errs := c.enqueue(20, call)()
		r.Must(errors.Join(errs...))
		for i := 0; i < len(receipts); i += 2 {
			if a, b := receipts[i], receipts[i+1]; a.ID != b.ID || a.Duplicate == b.Duplicate {
				t.Errorf("twins in %s got %v and %v", queue, a, b)
			}
			r.expect(fmt.Sprint(receipts[i].ID), "SELECT q_id FROM queue."+queue+" WHERE n = $1", i/2)
		}
		r.expect(map[string]string{"single": "0", "latest": "1"}[queue], "SELECT string_agg(DISTINCT note, ' ') FROM queue."+queue+" WHERE n > 0")
	}
}

func TestOneGatheredCallHarmsNoOther(t *testing.T) {
	r := newRig(t)
	c := newCrowd(r, func(*pgxpool.Config) {})
	const refused, cancelled, blocked, callers = 5, 6, 7, 20
	r.Exec("ALTER TABLE queue.single ADD CHECK (n <> 5)")
	other, err := r.Pool.Begin(t.Context())
	r.Must(err)
	defer func() { _ = other.Rollback(context.Background()) }() // it has usually ended
	_, err = r.client.WithTx(other).Single.Enqueue(t.Context(), gen.SingleParams{N: new(int64(blocked))})
	r.Must(err)

	for round, culprit := range []int64{refused, blocked} {
		giveUp, gone := make(chan context.CancelFunc, 1), make(chan struct{})
		wait := c.enqueue(callers, func(ctx context.Context, n int64) (framework.Receipt, error) {
			switch n {
			case cancelled:
				var cancel context.CancelFunc
				ctx, cancel = context.WithCancel(ctx)
				giveUp <- cancel
				defer close(gone)
			case callers - 1:
				(<-giveUp)()
				<-gone
			}
			if n != culprit {
				n += int64(100 * (round + 1))
			}
			return c.client.Single.Enqueue(ctx, gen.SingleParams{N: &n})
		})
		r.untilSQL("(SELECT count(*) FROM queue.single) = $1", (round+1)*(callers-2))
		if culprit == blocked {
			r.Must(other.Rollback(t.Context()))
		}
		_, errs := wait()
		for n, err := range errs {
			if n == cancelled && !errors.Is(err, context.Canceled) || n != cancelled && (err != nil) != (n == refused && culprit == refused) {
				t.Errorf("beside %d, call %d returned %v", culprit, n, err)
			}
		}
	}
	r.expect("37 0", "SELECT count(*) || ' ' || count(*) FILTER (WHERE n % 100 = 6) FROM queue.single")
}

func TestCallsThatWaitForTwinsHoldUpNoLaterOne(t *testing.T) {
	r := newRig(t)
	c := newCrowd(r, func(*pgxpool.Config) {})
	var stuck sync.WaitGroup
	r.Must(pgx.BeginFunc(t.Context(), r.Pool, func(tx pgx.Tx) error {
		_, err := r.client.WithTx(tx).Single.Enqueue(t.Context(), gen.SingleParams{N: new(int64(1))})
		for range 2 {
			stuck.Go(func() {
				if receipt, err := c.client.Single.Enqueue(t.Context(), gen.SingleParams{N: new(int64(1))}); err != nil || !receipt.Duplicate {
					t.Errorf("a call that waited for its twin got %v, %v", receipt, err)
				}
			})
		}
		r.untilSQL("(SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid') = 2")
		_, later := c.client.Single.Enqueue(t.Context(), gen.SingleParams{N: new(int64(2))})
		return errors.Join(err, later)
	}))
	stuck.Wait()
}

func TestGatheredCallsInDoubtAreNotSentAgain(t *testing.T) {
	r := newRig(t)
	r.Exec(`CREATE SEQUENCE tries; CREATE FUNCTION die() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
		IF NEW.n = 5 THEN PERFORM nextval('tries'), pg_terminate_backend(pg_backend_pid()), pg_sleep(10); END IF; RETURN NEW; END $$;
		CREATE TRIGGER die BEFORE INSERT ON queue.plain FOR EACH ROW EXECUTE FUNCTION die()`)
	c := newCrowd(r, func(*pgxpool.Config) {})
	_, errs := c.enqueue(10, func(ctx context.Context, n int64) (framework.Receipt, error) {
		return c.client.Plain.Enqueue(ctx, gen.PlainParams{N: n})
	})()
	for n, err := range errs {
		if (err == nil) != (n < 2) {
			t.Errorf("call %d returned %v", n, err)
		}
	}
	r.expect("2 1", "SELECT count(*) || ' ' || (SELECT last_value FROM tries) FROM queue.plain")
}

func TestSomeCallsAreNeverGathered(t *testing.T) {
	r := newRig(t)
	own := newCrowd(r, func(config *pgxpool.Config) {
		config.PrepareConn = func(context.Context, *pgx.Conn) (bool, error) { return true, nil }
	})
	off := newCrowd(r, func(*pgxpool.Config) {})
	off.client = off.client.WithoutGathering()
	for _, c := range []*crowd{own, off} {
		_, errs := c.enqueue(10, func(ctx context.Context, n int64) (framework.Receipt, error) {
			return c.client.Plain.Enqueue(ctx, gen.PlainParams{N: n})
		})()
		r.Must(errors.Join(errs...))
	}
	r.expect("20", commits+"plain")
}

func TestASilentConnectionDoesNotHoldUpAGathering(t *testing.T) {
	r := newRig(t)
	var silenced atomic.Bool
	c := newCrowd(r, func(config *pgxpool.Config) {
		config.ShouldPing = func(ctx context.Context, _ pgxpool.ShouldPingParams) bool {
			if ctx.Value(silent{}) != nil && silenced.CompareAndSwap(false, true) {
				<-ctx.Done()
			}
			return false
		}
	})
	_, errs := c.enqueue(10, func(ctx context.Context, n int64) (framework.Receipt, error) {
		if n == 2 { // the first of those that gather
			ctx = context.WithValue(ctx, silent{}, true)
		}
		return c.client.Plain.Enqueue(ctx, gen.PlainParams{N: n})
	})()
	r.Must(errors.Join(errs...))
	r.expect("10 true", "SELECT count(*) || ' ' || $1::boolean FROM queue.plain", silenced.Load())
}

type silent struct{}
