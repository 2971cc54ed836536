package integration

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/engine"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestPausedQueueReclaimsEveryLapsedLease(t *testing.T) {
	r := newRig(t)
	r.Must(r.client.Plain.Pause(t.Context()))
	r.Exec("INSERT INTO queue.plain (n, q_attempt, q_token, q_leased_until) SELECT generate_series(1, 10100), 1, 7, now()")
	work(r, framework.Config{}, succeed[gen.Plain])
	r.untilSQL("SELECT count(*) = 10100 AND count(q_token) = 0 FROM queue.plain")
}

func TestLateReplyToALeaseLeavesTheNewerAttemptAlone(t *testing.T) {
	r := newRig(t)
	const marker, dataRow = 0x1234567812345678, 'D'
	var first sync.Once
	deliver := make(chan struct{})
	release := sync.OnceFunc(func() { close(deliver) })
	defer release()
	pool := pgtest.Connect(t, r.url, losing(func(_ *lossyConn, message []byte) bool {
		late := false
		if message[0] == dataRow && (bytes.Contains(message, []byte("\x12\x34\x56\x78\x12\x34\x56\x78")) || bytes.Contains(message, []byte("1311768465173141112"))) {
			first.Do(func() { late = true })
		}
		if late {
			select {
			case <-deliver:
			case <-time.After(3 * time.Second): // the trip has timed out
			}
		}
		return false
	}))
	// A backlog first, so that more than one receive can be in flight.
	r.fill("mail", 400)
	r.Exec("INSERT INTO queue.mail (n) VALUES ($1)", marker)
	r.fill("mail", 4000)
	r.run(build(r, pool, framework.Config{}, func(ctx context.Context, job *framework.Job[gen.Mail]) error {
		if job.Message.N == marker {
			release()
			r.Until("the late reply, or its time-out", func() bool {
				return strings.Contains(r.log.String(), "took most of the lease") || strings.Contains(r.log.String(), "receive failed")
			})
		}
		time.Sleep(50 * time.Millisecond) // the provider, so that the backlog outlasts the lease
		return ctx.Err()
	}))
	r.untilDrained("mail")
	r.expect("done", "SELECT q_state FROM queue.mail WHERE n = $1", marker)
}

func TestMessagesLeftUnknownByACrashAreCountedAndNamed(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.mail (n, q_attempt, q_token, q_leased_until, q_claimed) SELECT n, 1, 7, now(), n > 1 FROM generate_series(1, 3) n")
	worker := build(r, r.Pool, framework.Config{}, succeed[gen.Mail])
	r.run(worker)
	r.untilDrained("mail")
	r.untilLogged(`message is unknown" queue=mail id=2`)
	r.untilLogged(`message is unknown" queue=mail id=3`)
	status, err := (*engine.Worker)(worker).Status(t.Context())
	if r.Must(err); status.Queues[0].Total.Failed != 2 {
		t.Errorf("the worker counts %+v", status.Queues[0].Total)
	}
}

func TestReplacedAndCancelledMessageBlamesNoWorker(t *testing.T) {
	r := newRig(t)
	started := make(chan bool, 2)
	stop := work(r, framework.Config{}, func(ctx context.Context, _ *framework.Job[gen.Latest]) error {
		started <- true
		<-ctx.Done()
		return ctx.Err()
	})
	for range 2 {
		_, err := r.client.Latest.Enqueue(t.Context(), gen.LatestParams{N: 1, Note: "x"})
		r.Must(err)
		r.Until("the handler", func() bool { return len(started) > 0 })
	}
	r.Must(r.client.Latest.Cancel(t.Context(), 1))
	r.untilSQL("SELECT q_state = 'cancelled' FROM queue.latest")
	if r.Must(stop()); strings.Contains(r.log.String(), "went silent") {
		t.Error("the log says that the worker went silent")
	}
}

func TestOnlyAHandlersReturnClearsLostLeases(t *testing.T) {
	r := newRig(t)
	r.Exec(`INSERT INTO queue.quota (region, n, q_attempt, q_lapses) VALUES ('eu', 1, 2, 2);
		INSERT INTO qgen.key_rates (namespace, name, key, paused_until) SELECT 'queue', 'quota', q_key, now() + '1h' FROM queue.quota`)
	work(r, framework.Config{}, succeed[gen.Quota])
	r.untilSQL("SELECT q_deferred FROM queue.quota")
	r.expect("2", "SELECT q_lapses FROM queue.quota")
}
