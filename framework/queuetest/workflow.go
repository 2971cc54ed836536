package queuetest

import (
	"context"
	"strings"

	"github.com/qgen-go/qgen/internal/store/step"
)

// SkipWaits has [Drain] move the clock whenever the queues are idle, to the earliest end of a run's timer
// or of its wait for a signal. Send the signals that are to come in time before the call: a run keeps them.
func SkipWaits() DrainOption { return func(d *drain) { d.skips = true } }

// CrashAfterEachStep has [Drain] end each attempt at a run as soon as a step is stored, so that
// the run is replayed from every point in turn. Its outcome should be the same as without.
func CrashAfterEachStep() DrainOption { return func(d *drain) { d.worker.CrashAfterSteps() } }

const waitEndSQL = `SELECT greatest(m.q_due_at, s.q_until) FROM {runs} AS m JOIN {steps} AS s ON s.q_run = m.q_id AND s.q_name = m.q_awaits
WHERE m.q_state = 'queued' AND m.q_due_at > now() AND s.q_state = 'waits' AND s.q_until > now()`

// skipWait reports whether there was a wait to skip.
func (d *drain) skipWait(ctx context.Context) (bool, error) {
	var ends []string
	for _, q := range d.watch.queues {
		if q.Workflow() && d.skips {
			ends = append(ends, step.TablesOf(q.Namespace, q.Name).Spell(waitEndSQL))
		}
	}
	if ends == nil {
		return false, nil
	}
	moved, err := d.conn.Exec(ctx, "UPDATE queuetest.clock SET stopped_at = earliest FROM (SELECT min(at) FROM ("+
		strings.Join(ends, " UNION ALL ")+") AS ends (at)) AS next (earliest) WHERE earliest IS NOT NULL")
	return moved.RowsAffected() > 0, err
}
