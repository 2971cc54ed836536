package admin

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/store/notice"
)

// erasable is some messages of one part of a subject's queue.
type erasable struct {
	subject, part int
	ids           []int64
}

// inBatches has the leased messages first, as they are about to finish. The others
// come newest first, so that the end of a key's message lets none of the rest start.
func inBatches(found []trace) (batches []erasable) {
	for _, leased := range []bool{true, false} {
		some := slices.DeleteFunc(slices.Clone(found), func(t trace) bool { return t.Keeper != "" || t.Leased != leased })
		slices.SortFunc(some, func(a, b trace) int {
			return cmp.Or(cmp.Compare(a.Subject, b.Subject), cmp.Compare(a.Part, b.Part), cmp.Compare(b.ID, a.ID))
		})
		for i, t := range some {
			if i == 0 || t.Subject != some[i-1].Subject || t.Part != some[i-1].Part || len(batches[len(batches)-1].ids) == chunk {
				batches = append(batches, erasable{subject: t.Subject, part: t.Part})
			}
			last := &batches[len(batches)-1]
			last.ids = append(last.ids, t.ID)
		}
	}
	return batches
}

// beyond is added to the lease of a message that is withdrawn, so that no worker takes it back.
const beyond = "interval '876000 hours'"

// WithdrawnUntil is the SQL for when the lease of the row m would have ended, if an erasure has withdrawn it in a queue that limits each key.
const WithdrawnUntil = "CASE WHEN m.q_leased_until > statement_timestamp() + " + beyond + " / 2 THEN m.q_leased_until - " + beyond + " END"

// The next step for a message that is being erased.
const (
	toDelete = "delete"
	toStop   = "stop"
	toAwait  = "await"
)

// stopping gives the assignments that stop a queue's running message, and the SQL for a message's next step.
//
// Without a follow-up, the message is cancelled, and its worker says when the handler has returned. With one, any end that a
// worker of any release wrote would add that. So the message is withdrawn: it loses its worker's token. The worker still sees
// q_cancel, but cannot say when the handler has returned, so the row stays for as long as the lease would have. It ends at
// once, unless it has to keep its place in its key, which only a queued row does.
func stopping(q *Queue) (set, step string) {
	set, until := "q_cancel = true", "CASE WHEN m.q_cancel THEN m.q_leased_until END"
	switch follows := q.Has("on_finish") || q.Has("on_failure"); {
	case follows && q.Staged():
		set, until = set+", q_token = -m.q_token, q_leased_until = m.q_leased_until + "+beyond, WithdrawnUntil
	case follows:
		set += ", q_state = 'cancelled', q_finished_at = m.q_leased_until, q_token = NULL, q_leased_until = NULL"
		until = "CASE WHEN m.q_cancel AND m.q_state = 'cancelled' THEN m.q_finished_at END" // no other end leaves q_cancel set
	}
	return set, fmt.Sprintf(`CASE WHEN %[1]s > statement_timestamp() THEN '%[2]s'
    WHEN %[1]s IS NULL AND %[3]s AND m.q_leased_until > statement_timestamp() THEN '%[4]s' ELSE '%[5]s' END`, until, toAwait, isRunning, toStop, toDelete)
}

// eraseBatch takes each message one step on, in one transaction, and returns those that are still there.
func eraseBatch(ctx context.Context, s *subject, part int, ids []int64) (deleted int64, rest []int64, err error) {
	if len(ids) == 0 {
		return 0, nil, nil
	}
	q, pin := s.queue, s.queue.Parts()[part].pin
	set, step := stopping(q)
	err = q.db.Atomically(ctx, func(db gen.DBTX) error {
		var p params
		matching := fmt.Sprintf("FROM %s AS m WHERE %s", q.Table(), and(pin, p.ids(ids), s.matches(&p)))
		// To wait for one row while holding others could deadlock with a worker.
		locked, err := query[struct {
			ID   int64
			Step string
		}](ctx, db, "SELECT json_build_object('id', m.q_id, 'step', "+step+")::text "+matching+" FOR UPDATE SKIP LOCKED", p)
		if err != nil {
			return err
		}
		steps := map[string][]int64{}
		for _, row := range locked {
			steps[row.Step] = append(steps[row.Step], row.ID)
		}
		write := func(statement string, ids []int64) ([]int64, error) {
			if len(ids) == 0 {
				return nil, nil
			}
			var p params
			sql := statement + " WHERE " + and(pin, p.ids(ids)) + " RETURNING m.q_id::text"
			return query[int64](ctx, db, sql, p)
		}
		gone, err := write("DELETE FROM "+q.Table()+" AS m", steps[toDelete])
		if deleted = int64(len(gone)); err != nil {
			return err
		}
		stopped, err := write("UPDATE "+q.Table()+" AS m SET "+set, steps[toStop])
		if err == nil && len(stopped) > 0 {
			err = q.notify(ctx, db, notice.Control, q.Name)
		}
		if err == nil && len(gone) < len(ids) {
			rest, err = query[int64](ctx, db, "SELECT m.q_id::text "+matching, p)
		}
		return err
	})
	return deleted, rest, err
}
