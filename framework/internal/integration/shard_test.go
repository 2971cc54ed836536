package integration

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

// newShardedRig is on a Citus cluster if there is Citus. Its client goes straight to the nodes, if there are any.
func newShardedRig(t *testing.T) *rig {
	t.Parallel()
	url := pgtest.Sharded(t)
	r := rigAt(t, url, url)
	r.client = r.client.WithNodes(t.Context(), framework.Nodes{})
	return r
}

func wideParams(n int) (many []gen.WideParams) {
	for i := range int64(n) {
		many = append(many, gen.WideParams{N: i + 1})
	}
	return many
}

func TestMessagesSpreadEvenlyAndEachRunsOnce(t *testing.T) {
	r := newShardedRig(t)
	const n = 8000
	receipts, err := r.client.Wide.EnqueueMany(t.Context(), wideParams(n/2))
	r.Must(err)
	r.expect("2000", "SELECT n FROM queue.wide WHERE q_id = $1", receipts[1999].ID)
	r.Exec("INSERT INTO queue.wide (n) SELECT generate_series($1::bigint, $2::bigint)", n/2+1, n-2)
	r.Exec("INSERT INTO queue.wide (n) VALUES ($1)", n-1)
	_, err = r.client.Wide.Enqueue(t.Context(), gen.WideParams{N: n}, framework.Delay(time.Second))
	r.Must(err)
	r.expect("8", "SELECT count(*) FROM (SELECT count(*) AS n FROM queue.wide GROUP BY q_shard) AS s WHERE n BETWEEN 750 AND 1250")
	_, err = r.Pool.Exec(t.Context(), "INSERT INTO queue.wide (n, q_shard) VALUES (0, 999)")
	r.expectError(err, "q_shard")

	var seen tally
	for range 2 {
		r.run(buildFor(r, r.Pool, framework.Config{}, gen.WideHandlerFunc(func(_ context.Context, job *framework.Job[gen.Wide]) error {
			if job.Message.N%100 == 0 && job.Attempt == 1 {
				return errors.New("once more")
			}
			seen.add(job.Message.N)
			return nil
		})))
	}
	r.untilDrained("wide")
	seen.expectEachOnce(r, n)
}

func TestNoShardStarvesBehindABacklog(t *testing.T) {
	r := newShardedRig(t)
	r.fill("wide", 200)
	r.Exec("INSERT INTO queue.wide (n, q_shard, q_due_at) SELECT 0, $1, '2020-01-01' FROM generate_series(1, 20000)", scalar[int32](r, "SELECT min(q_shard) FROM queue.wide"))
	stop := r.run(buildFor(r, r.Pool, concurrency("wide", 10), gen.WideHandlerFunc(succeed[gen.Wide])))
	r.untilSQL("SELECT count(DISTINCT q_shard) <= 1 FROM queue.wide")
	r.Must(stop())
	r.expect("true", "SELECT count(*) > 0 FROM queue.wide WHERE n = 0")
}

func TestANotificationWakesItsShard(t *testing.T) {
	r := newShardedRig(t)
	h, jobs := forward[gen.Wide](1)
	r.run(buildFor(r, r.Pool, framework.Config{PollInterval: time.Hour}, gen.WideHandlerFunc(h)))
	at := time.Date(2031, 2, 3, 4, 5, 6, 7000, time.UTC)
	for i := range int64(20) {
		// A new client, as one spaces out its notifications.
		_, err := gen.NewClient(r.Pool).Wide.Enqueue(t.Context(), gen.WideParams{N: i, At: &at})
		r.Must(err)
		if got := await(r, jobs).Message; got.N != i || !got.At.Equal(at) {
			t.Fatalf("got %+v", got)
		}
	}
}

func TestShardsKeepOrderAndUniqueness(t *testing.T) {
	r := newShardedRig(t)
	const accounts, each = 40, 15
	var many []gen.WideSerialParams
	for i := range accounts * each {
		many = append(many, gen.WideSerialParams{Account: fmt.Sprint("a", i%accounts), N: int64(i / accounts)})
	}
	first, err := r.client.WideSerial.EnqueueMany(t.Context(), many[:100])
	r.Must(err)
	again, err := r.client.WideSerial.EnqueueMany(t.Context(), many)
	r.Must(err)
	for i, receipt := range again {
		if receipt.Duplicate != (i < 100) || i < 100 && receipt.ID != first[i].ID {
			t.Fatalf("message %d has the receipt %+v", i, receipt)
		}
	}
	const plain = "INSERT INTO queue.wide_serial (account, n%s) VALUES ('a0', 15%s)"
	for _, shard := range [][]any{{"", ""}, {", q_shard", ", queue.wide_serial_q_shard('a0') + 1"}} {
		_, err = r.Pool.Exec(t.Context(), fmt.Sprintf(plain, shard...))
		r.expectError(err, "set q_shard to wide_serial_q_shard(account)")
	}
	r.Exec(fmt.Sprintf(plain, ", q_shard", ", queue.wide_serial_q_shard('a0')"))
	r.expect("4", "SELECT count(DISTINCT q_shard) FROM queue.wide_serial")

	var mu sync.Mutex
	next, busy := map[string]int64{}, map[string]bool{}
	for range 3 {
		r.run(buildFor(r, r.Pool, framework.Config{}, gen.WideSerialHandlerFunc(func(_ context.Context, job *framework.Job[gen.WideSerial]) error {
			m := job.Message
			mu.Lock()
			if busy[m.Account] || m.N != next[m.Account] {
				t.Errorf("%+v began while busy is %t and %d was next", m, busy[m.Account], next[m.Account])
			}
			busy[m.Account] = true
			mu.Unlock()
			time.Sleep(time.Millisecond) // room for an overlap
			mu.Lock()
			defer mu.Unlock()
			if busy[m.Account] = false; m.N%7 == 3 && job.Attempt == 1 {
				return errors.New("once more")
			}
			next[m.Account]++
			return nil
		})))
	}
	r.untilDrained("wide_serial")
	r.expect(fmt.Sprint(len(many)+1), "SELECT count(*) FROM queue.wide_serial WHERE q_state = 'done'")

	r.Must(r.client.WideSerial.SetSchedule(t.Context(), framework.Schedule{Name: "yearly", Cron: "@yearly"}, gen.WideSerialParams{Account: "cron"}))
	r.Exec("UPDATE qgen.schedules SET next_at = date_trunc('year', now(), 'UTC')")
	r.untilSQL("SELECT count(*) = 1 FROM queue.wide_serial WHERE account = 'cron' AND q_state = 'done'")
}

func TestShardsRenewLeasesAndReclaimLapsedOnes(t *testing.T) {
	r := newShardedRig(t)
	r.fill("wide", 40)
	r.fill("wide_mail", 40)
	const dead = "UPDATE queue.%s SET q_token = 1, q_attempt = 1, q_leased_until = '2020-01-01'%s WHERE n <= 20"
	r.Exec(fmt.Sprintf(dead, "wide", ""))
	r.Exec(fmt.Sprintf(dead, "wide_mail", ", q_claimed = n <= 10"))
	var plain, mail tally
	release := make(chan struct{})
	r.run(buildFor(r, r.Pool, framework.Config{}, gen.WideHandlerFunc(func(ctx context.Context, job *framework.Job[gen.Wide]) error {
		plain.add(job.Message.N)
		select {
		case <-release:
			return nil
		case <-ctx.Done():
			return framework.Fail(ctx.Err())
		}
	})))
	r.run(buildFor(r, r.Pool, framework.Config{}, gen.WideMailHandlerFunc(func(_ context.Context, job *framework.Job[gen.WideMail]) error {
		mail.add(job.Message.N - 10)
		return nil
	})))
	r.untilSQL("SELECT count(*) = 40 FROM queue.wide WHERE q_token <> 1")
	r.untilSQL("SELECT min(q_leased_until) > $1 FROM queue.wide", scalar[time.Time](r, "SELECT max(q_leased_until) FROM queue.wide"))
	r.Must(r.client.Wide.Cancel(t.Context(), scalar[int64](r, "SELECT q_id FROM queue.wide WHERE n = 40")))
	r.untilSQL("SELECT q_state <> 'queued' FROM queue.wide WHERE n = 40")
	close(release)
	r.untilDrained("wide")
	r.untilDrained("wide_mail")
	plain.expectEachOnce(r, 40)
	mail.expectEachOnce(r, 30)
	r.expectRows("wide_mail", strings.TrimSpace(strings.Repeat("unknown/1 ", 10)))
}

func TestShardsAreListedCountedAndMended(t *testing.T) {
	r := newShardedRig(t)
	ctx, wide := t.Context(), &r.client.Wide
	r.Exec("INSERT INTO queue.wide (n, q_state) SELECT n, (CASE WHEN n <= 50 THEN 'dead' ELSE 'queued' END)::queue.q_state FROM generate_series(1, 150000) AS n")
	stats, err := wide.Stats(ctx)
	if r.Must(err); stats.Counts[framework.Ready] < 120_000 || stats.Counts[framework.Ready] > 180_000 {
		t.Errorf("got %+v", stats)
	}
	var listed tally
	for page, more := (framework.Page{Limit: 7}), true; more; more = page.Cursor != "" {
		found, err := wide.List(ctx, gen.WideFilter{States: states(framework.Dead)}, page)
		r.Must(err)
		page.Cursor = found.Next
		for _, entry := range found.Entries {
			listed.add(entry.Message.N)
		}
	}
	listed.expectEachOnce(r, 50)
	r.Must(wide.Cancel(ctx, 7))
	if entry, err := wide.Get(ctx, 7); err != nil || entry.State != framework.Cancelled {
		t.Errorf("got %+v, %v", entry, err)
	}
	r.expectCount(49)(wide.RetryAll(ctx, gen.WideFilter{}))
	r.expectCount(1)(wide.PurgeAll(ctx, gen.WideFilter{States: states(framework.Cancelled)}))
	r.expect("149999", "SELECT count(*) FROM queue.wide WHERE q_state = 'queued'")
}

// trapRig has a trigger, which Citus does not allow, run a statement when some rows change.
func trapRig(t *testing.T, queue, when, statement string) *rig {
	r := newRig(t)
	r.Exec(`CREATE SEQUENCE sprung; CREATE FUNCTION trap() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN ` + statement + `; RETURN NEW; END $$;
		CREATE TRIGGER trap BEFORE UPDATE ON queue.` + queue + ` FOR EACH ROW WHEN (` + when + `) EXECUTE FUNCTION trap()`)
	return r
}

func TestFrozenShardsTakeNoSlotsAndCostOthersNoLeases(t *testing.T) {
	// Message 0 is in a healthy shard, and its first renewal fails.
	r := trapRig(t, "wide_serial", "NEW.n = 0 AND OLD.q_token = NEW.q_token", "IF nextval('sprung') = 1 THEN RAISE 'once'; END IF")
	r.Exec(`INSERT INTO queue.wide_serial (account, n, q_shard) SELECT n, n, queue.wide_serial_q_shard(n::text) FROM generate_series(0, 400) AS n`)
	const frozen = "SELECT DISTINCT q_shard FROM queue.wide_serial WHERE q_shard <> queue.wide_serial_q_shard('0') ORDER BY 1 LIMIT 2"
	// Whoever holds a shard's gate stops every receive from it.
	freezer := plantest.Hold(t, pgtest.Connect(t, r.direct), "SELECT pg_advisory_xact_lock(1902601584, hashtext('queue.wide_serial ' || q_shard)) FROM ("+frozen+") AS f")
	release := make(chan struct{})
	r.run(buildFor(r, r.Pool, concurrency("wide_serial", 2), gen.WideSerialHandlerFunc(func(ctx context.Context, job *framework.Job[gen.WideSerial]) error {
		if job.Message.N == 0 {
			select {
			case <-release:
			case <-ctx.Done():
				t.Error("a healthy shard lost a lease")
			}
		}
		return nil
	})))
	r.untilSQL("(SELECT bool_and((q_state = 'queued') = (n = 0 OR q_shard IN (" + frozen + "))) FROM queue.wide_serial) AND (SELECT last_value > 3 FROM sprung)")
	close(release)
	r.Must(freezer.Rollback(t.Context()))
	r.untilDrained("wide_serial")
}

func TestARowWhoseClaimFailsIsSingledOut(t *testing.T) {
	for queue, code := range map[string]string{"mail": "XX000", "wide_mail": "22012"} {
		t.Run(queue, func(t *testing.T) {
			r := trapRig(t, queue, "NEW.n = 7 AND NEW.q_claimed", "RAISE USING ERRCODE = '"+code+"'")
			r.fill(queue, 40)
			if queue == "mail" {
				work(r, framework.Config{}, succeed[gen.Mail])
			} else {
				r.run(buildFor(r, r.Pool, framework.Config{}, gen.WideMailHandlerFunc(succeed[gen.WideMail])))
			}
			r.untilSQL("SELECT count(*) = 1 AND count(q_errors) = 1 FROM queue." + queue + " WHERE q_state <> 'done'")
		})
	}
}
