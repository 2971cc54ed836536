package doctor

import (
	"context"
	"fmt"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/stage"
)

// abandoned finds the messages that an erasure stopped, and would have deleted a while ago if it had gone on.
const abandoned = `SELECT m.q_id FROM %s AS m WHERE m.q_stage = ` + stage.Admitted + ` AND ` + admin.WithdrawnUntil + ` < now() - interval '1 minute' LIMIT %d`

// erasures reports those messages where they keep others of their keys waiting.
func (e *exam) erasures(ctx context.Context, q *admin.Queue, _ verdict) error {
	if !q.Staged() || !q.Has("on_finish") && !q.Has("on_failure") {
		return nil
	}
	left, err := read[struct{ ID int64 }](ctx, e, fmt.Sprintf(abandoned, q.Table(), mostKeyed))
	if err == nil && len(left) > 0 {
		e.add(Finding{Check: UnfinishedErase, Harms: true, Queue: q, Summary: "an erasure has left " + atLeast(int64(len(left)), "message") + " behind",
			Cause: "It was cut short after it had stopped a running message, which keeps its place in its key until it is deleted.",
			Fix:   fmt.Sprintf("Run the same `qgen erase` again. `qgen show %s %d` says whose message it is.", e.Word(q), left[0].ID)})
	}
	return err
}
