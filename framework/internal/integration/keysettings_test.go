package integration

import (
	"context"
	"testing"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// expectPause has the key 1 of a queue paused and resumed, with a message of the key 2 behind its own.
func expectPause[M any](t *testing.T, queue string, config framework.Config, set func(c *gen.Client, paused bool) error) {
	t.Run(queue, func(t *testing.T) {
		r := newRig(t)
		work(r, config, succeed[M])
		r.Must(set(r.client, true))
		r.Exec("INSERT INTO queue." + queue + " VALUES ('1', 1), ('1', 2), ('2', 3)")
		left := "(SELECT count(*) FROM queue." + queue + " WHERE q_state = 'queued' AND q_attempt = 0 AND n "
		r.untilSQL("NOT EXISTS (SELECT FROM queue." + queue + " WHERE n = 3 AND q_state = 'queued') AND " + left + "< 3) = 2")
		r.Must(set(r.client, false))
		r.untilDrained(queue)
		r.expect("0", "SELECT count(label) FROM qgen.keys")
	})
}

func either[K any](paused bool, pause, resume func(context.Context, K) error, key K) error {
	if paused {
		return pause(context.Background(), key)
	}
	return resume(context.Background(), key)
}

func TestAPausedKeyStartsNothingAndHoldsUpNoOther(t *testing.T) {
	t.Parallel()
	polling := framework.Config{PollOnly: true}
	expectPause[gen.Turns](t, gen.TurnsQueue, polling, func(c *gen.Client, paused bool) error {
		return either(paused, c.Turns.PauseKey, c.Turns.ResumeKey, gen.TurnsKey{Tenant: 1})
	})
	expectPause[gen.Serial](t, gen.SerialQueue, polling, func(c *gen.Client, paused bool) error {
		return either(paused, c.Serial.PauseKey, c.Serial.ResumeKey, gen.SerialKey{Account: "1"})
	})
	expectPause[gen.Quota](t, gen.QuotaQueue, framework.Config{}, func(c *gen.Client, paused bool) error {
		return either(paused, c.Quota.PauseKey, c.Quota.ResumeKey, gen.QuotaKey{Region: "1"})
	})
}

func TestOneKeyOfAQueueThatParksGetsItsOwnConcurrency(t *testing.T) {
	r := newRig(t)
	key := gen.SharedKey{Region: "eu", Account: 1}
	r.Must(r.client.Shared.SetKeyConcurrency(t.Context(), key, 1))
	r.Exec("INSERT INTO queue.shared SELECT 'eu', account, n FROM generate_series(1, 2) account, generate_series(1, 8) n")
	release := make(chan struct{})
	work(r, framework.Config{}, func(context.Context, *framework.Job[gen.Shared]) error {
		<-release
		return nil
	})
	const running = "SELECT array_agg(n ORDER BY account) = $1::text::bigint[] FROM (SELECT account, count(q_token) AS n FROM queue.shared GROUP BY 1) AS k"
	r.untilSQL(running, "{1,3}")
	r.Must(r.client.Shared.ResetKeyConcurrency(t.Context(), key))
	r.untilSQL(running, "{3,3}")
	r.Must(r.client.Shared.SetKeyConcurrency(t.Context(), key, 7))
	r.untilSQL(running, "{7,3}")
	close(release)
	r.untilDrained("shared")

	r.Exec("INSERT INTO qgen.keys (namespace, name, key, revision, concurrency) SELECT 'queue', 'shared', n, n, 1 FROM generate_series(1, 999) n")
	r.expectError(r.client.Shared.PauseKey(t.Context(), gen.SharedKey{}), "1000 keys", "fair = true")
	r.expect("0", "SELECT count(paused_at) FROM qgen.keys")
}
