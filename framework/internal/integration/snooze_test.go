package integration

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// A snooze lasts at least 50 ms, so a thousand messages share the 40,000. It
// changes nothing in a row but the due time, and so has nothing to overflow.
func TestSnoozesAddUpToNothing(t *testing.T) {
	r := newRig(t)
	const messages, each = 1000, 40
	const rows = "SELECT md5(string_agg((to_jsonb(m) - 'q_due_at')::text, '' ORDER BY q_id)) FROM queue.plain m"
	r.fill("plain", messages)
	before := scalar[string](r, rows)
	var snoozes [messages + 1]atomic.Int32
	var reached [each + 1]atomic.Int32 // how many messages have had so many
	stop := work(r, concurrency("plain", messages), func(_ context.Context, job *framework.Job[gen.Plain]) error {
		if job.Attempt != 1 {
			return framework.Fail(nil)
		}
		if n := snoozes[job.Message.N].Add(1); n <= each {
			reached[n].Add(1)
		}
		return framework.Snooze(0)
	})
	for n := 1; n <= each; n++ {
		r.Until("every message to be snoozed again", func() bool { return reached[n].Load() == messages })
	}
	r.Must(stop())
	r.expect(before, rows)

	work(r, framework.Config{}, succeed[gen.Plain])
	r.untilDrained("plain")
	r.expect("0", "SELECT count(*) FROM queue.plain")
}
