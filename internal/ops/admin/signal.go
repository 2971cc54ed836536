package admin

import (
	"context"
	"fmt"
	"strconv"

	"github.com/qgen-go/qgen/gen"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/notice"
	"github.com/qgen-go/qgen/internal/store/step"
)

// Signal is one for a run. To send it takes no more than a producer's privileges.
type Signal struct {
	Namespace, Queue string
	Run              int64
	Name             string
	Value            string // JSON, or empty
	// Notify reports whether to wake workers.
	Notify func() bool
}

// Send stores the signal. It locks the run's row until the transaction ends, which puts signals in order,
// and keeps the run from being suspended or ended meanwhile. If it fails, the caller's transaction is as it was.
func (s Signal) Send(ctx context.Context, db txn.DB) error {
	tables := step.TablesOf(s.Namespace, s.Queue)
	return db.Atomically(ctx, func(db gen.DBTX) error {
		var p params
		run, name := p.add(strconv.FormatInt(s.Run, 10), "bigint"), p.add(s.Name, "text")
		woken, err := query[bool](ctx, db, tables.Spell(
			"UPDATE {runs} AS m SET "+step.Wake("m.q_awaits = "+name)+" WHERE m.q_id = "+run+" AND m.q_state::text = 'queued' RETURNING 'true'::text"), p)
		if err != nil {
			return err
		}
		if len(woken) == 0 {
			return s.refusal(ctx, db, tables)
		}
		// This is a statement of its own, so that it sees the signals of whoever had the lock before.
		added, err := query[bool](ctx, db, tables.Spell(fmt.Sprintf(`INSERT INTO {steps} (q_run, q_name, q_nth, q_state, q_value, q_began_at)
SELECT %[1]s, %[2]s, 1 + count(*) FILTER (WHERE s.q_name = %[2]s AND s.q_nth > 0), 'sent', nullif(%[3]s, '')::json, clock_timestamp()
FROM {steps} AS s WHERE s.q_run = %[1]s HAVING count(*) FILTER (WHERE s.q_nth > 0) - count(s.q_took) < %[4]d
RETURNING 'true'::text`, run, name, p.add(s.Value, "text"), step.MostUnread)), p)
		switch {
		case err != nil:
			return err
		case len(added) == 0:
			return refuse("run %d has %d unread signals, which is the limit; send more once it has awaited some", s.Run, step.MostUnread)
		case s.Notify():
			return gen.New(db).Notify(ctx, gen.NotifyParams{Channel: notice.Channel(s.Namespace), Name: notice.Payload(notice.Work, s.Queue)})
		}
		return nil
	})
}

func (s Signal) refusal(ctx context.Context, db gen.DBTX, tables step.Tables) error {
	states, err := query[State](ctx, db, fmt.Sprintf("SELECT to_json(m.q_state)::text FROM %s AS m WHERE m.q_id = '%d'::bigint", tables.Runs, s.Run), nil)
	switch {
	case err != nil:
		return err
	case len(states) == 0:
		return notThere(s.Run)
	case states[0].finished():
		return &explainedError{fmt.Sprintf("run %d has ended, and is %s; it takes signals again only after a retry", s.Run, states[0]), []error{ErrEnded}}
	}
	return refuse("run %d was enqueued or retried just now; send the signal again", s.Run)
}
