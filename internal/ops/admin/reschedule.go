package admin

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/sqltext"
)

// Timing is when a message is to run. What is left unset stays as it is.
type Timing struct {
	// The message is due at the later of Delay and At, and never in the past.
	Delay    *time.Duration
	At       time.Time
	Priority *int
}

func (t Timing) timed() bool { return t.Delay != nil || !t.At.IsZero() }

// Reschedule gives a waiting message another due time or priority, and returns when it is due.
func (w Waiting) Reschedule(ctx context.Context, id int64, t Timing) (due time.Time, err error) {
	q := w.Queue
	levels := max(newLayout(q).priorities, 1)
	switch {
	case t.Priority != nil && (*t.Priority < 1 || *t.Priority > levels):
		return due, refuse("there is no priority %d, as the queue declares priorities = %d", *t.Priority, levels)
	case t.Priority == nil && !t.timed():
		return due, refuse("there is nothing to change; give a delay, a time or a priority")
	case t.At.UTC().Year() > 9999:
		return due, refuse("the time is after the year 9999; give an earlier one")
	}
	err = w.change(ctx, id, func(db gen.DBTX, row string) error {
		var p params
		written, err := query[struct {
			Due     time.Time
			Expires *time.Time
		}](ctx, db, t.statement(q, row, &p), p)
		switch {
		case err != nil:
			return refusedWrite(id, err, true)
		case len(written) == 0:
			return dropped(id)
		}
		due = written[0].Due
		if expires := written[0].Expires; t.timed() && expires != nil && !due.Before(*expires) {
			return refuse("message %d would never run, as the queue's expire_after of %s ends for it at %s; choose an earlier time, or cancel it and enqueue a new one",
				id, q.Options["expire_after"], expires.UTC().Format(time.RFC3339))
		}
		return nil
	})
	return due, err
}

// statement reads the clock once the row is locked. A due time before that
// would lie behind workers' anchors, as would the old one at a new priority.
func (t Timing) statement(q *Queue, row string, p *params) string {
	earliest, set := "clock_timestamp()", "q_due_at = greatest(m.q_due_at, "+clock+")"
	if t.Delay != nil {
		earliest += " + " + p.add(sqltext.Interval(max(*t.Delay, 0)), "interval")
	}
	if t.At.After(time.Unix(0, 0)) {
		earliest = "greatest(" + earliest + ", " + p.time(t.At) + ")"
	}
	if t.timed() {
		if set = "q_due_at = " + clock; q.defers() {
			set += ", q_deferred = false" // or a new rate for its key would call it back
		}
	}
	if t.Priority != nil && q.Has("priorities") {
		set += ", q_priority = " + strconv.Itoa(*t.Priority)
	}
	expires := "NULL"
	if d, err := time.ParseDuration(q.Options["expire_after"]); err == nil {
		expires = instant("(m.q_enqueued_at + " + p.add(sqltext.Interval(d), "interval") + ")")
	}
	return fmt.Sprintf(`WITH q_clock AS (SELECT %s AS q_now), q_written AS (UPDATE %s AS m SET %s WHERE %s RETURNING m.q_due_at, m.q_enqueued_at)
SELECT json_build_object('due', %s, 'expires', %s)::text FROM q_written AS m`, earliest, q.Table(), set, row, instant("m.q_due_at"), expires)
}
