package doctor

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// openTransactions lists those of this database that wait for their clients, or whose state this
// role may not see, with what each holds. Row locks are not in pg_locks, but FOR UPDATE leaves
// a RowShareLock on its table. The advisory locks are those of Gate, which has the number of
// a shard after the name, and of LockSlots.
const openTransactions = `
WITH locks AS MATERIALIZED (
    SELECT * FROM pg_catalog.pg_locks
), held AS (
    SELECT l.pid, q.n, CASE WHEN l.mode = 'RowShareLock' THEN 'rows' ELSE 'writes' END AS what
    FROM unnest($1::text[], $2::text[]) WITH ORDINALITY AS q (namespace, name, n)
    JOIN pg_catalog.pg_namespace AS s ON s.nspname = q.namespace
    JOIN pg_catalog.pg_class AS c ON c.relnamespace = s.oid AND c.relname = q.name
    JOIN locks AS l ON l.relation = c.oid AND l.mode IN ('RowShareLock', 'RowExclusiveLock')
    UNION ALL
    SELECT l.pid, g.n, 'gate' FROM unnest($3::text[], $4::bigint[]) AS g (name, n)
    JOIN locks AS l ON l.locktype = 'advisory' AND l.classid IN (1902601583, 1902601584) AND l.objid = hashtext(g.name)::oid AND l.objsubid = 2
), waits AS MATERIALIZED (
    SELECT pid, pg_blocking_pids(pid) AS blockers FROM locks WHERE NOT granted
)
SELECT a.pid, (SELECT min(virtualtransaction) FROM locks WHERE locks.pid = a.pid),
    extract(epoch FROM now() - a.state_change)::float8, extract(epoch FROM now() - a.xact_start)::float8, coalesce(a.wait_event = 'ClientWrite', false),
    ` + whoIs + `,
    coalesce(h.n, 0), coalesce(h.gate, false), coalesce(h.rows, false),
    (SELECT count(*) FROM waits WHERE a.pid = ANY (blockers))
FROM pg_catalog.pg_stat_activity AS a
LEFT JOIN (SELECT pid, n, bool_or(what = 'gate') AS gate, bool_or(what = 'rows') AS rows FROM held GROUP BY pid, n) AS h USING (pid)
WHERE a.datname = current_database() AND a.usename IS NOT NULL AND (a.backend_xid IS NOT NULL OR h.gate)
  AND a.pid IN (SELECT pid FROM locks) AND a.pid NOT IN (SELECT pid FROM waits WHERE pid IS NOT NULL)
  AND (a.state IS NULL OR a.xact_start IS NOT NULL AND a.wait_event_type = 'Client')
ORDER BY a.state_change, a.pid, h.n`

// transaction is an open one, and what it holds of one queue.
type transaction struct {
	PID        int
	ID         string
	Still, Age *float64 // seconds since it last began or ended a statement, and since it began; nil if hidden
	Sending    bool
	Who, Query string
	Queue      int // from 1, or zero for none
	Gate, Rows bool
	Waiters    int64
}

// transactions finds those that hold locks while their clients do nothing.
func (e *exam) transactions(ctx context.Context) error {
	timeout, handlers := longestTimeout(e.queues...)
	look := func() ([]transaction, error) {
		open, err := read[transaction](ctx, e, openTransactions, lockNames(e.queues)...)
		return slices.DeleteFunc(open, func(t transaction) bool {
			// Only a transactional handler holds other locks than a queue's on its behalf.
			return t.Queue == 0 && !handlers || t.Still != nil && seconds(*t.Still) < e.StuckAge
		}), err
	}
	stuck, err := look()
	// One whose times are hidden is timed by looking again.
	hidden := func(t transaction) bool { return t.Still == nil && (t.Queue > 0 || t.Waiters > 0) }
	for began := time.Now(); err == nil && slices.ContainsFunc(stuck, hidden) && time.Since(began) < e.StuckAge; {
		time.Sleep(e.StuckAge / 20)
		var now []transaction
		now, err = look()
		stuck = slices.DeleteFunc(stuck, func(t transaction) bool {
			return !slices.ContainsFunc(now, func(o transaction) bool { return o.ID == t.ID })
		})
	}
	if err != nil {
		return err
	}
	for _, t := range stuck {
		if f, found := e.judge(t, timeout); found {
			e.add(f)
		}
	}
	return nil
}

// lockNames returns the parameters of openTransactions.
func lockNames(queues []*admin.Queue) []any {
	var namespaces, names, gates []string
	var owners []int64
	for i, q := range queues {
		namespaces, names = append(namespaces, q.Namespace), append(names, q.Name)
		gate := q.Namespace + "." + q.Name
		gates, owners = append(gates, gate), append(owners, int64(i+1))
		for _, value := range q.Shards() {
			gates, owners = append(gates, fmt.Sprint(gate, " ", value)), append(owners, int64(i+1))
		}
	}
	return []any{namespaces, names, gates, owners}
}

// longestTimeout is how long a transactional handler of some queues may keep its transaction, if they have any.
func longestTimeout(queues ...*admin.Queue) (longest time.Duration, found bool) {
	for _, q := range queues {
		if q.Options["delivery"] != "transactional" {
			continue
		}
		timeout, err := model.DefaultOptions().Timeout, error(nil)
		if q.Has("timeout") {
			timeout, err = time.ParseDuration(q.Options["timeout"]) // stored as model.InUnits gives it
		}
		if err != nil { // it is "none"
			timeout = math.MaxInt64
		}
		longest, found = max(longest, timeout), true
	}
	return longest, found
}

func (e *exam) judge(t transaction, timeout time.Duration) (f Finding, found bool) {
	f = Finding{Check: StuckTransaction, Details: []string{t.Who}, Fix: endBackend(strconv.Itoa(t.PID))}
	handler := true
	if t.Queue > 0 {
		f.Queue = e.queues[t.Queue-1]
		timeout, handler = longestTimeout(f.Queue)
	}
	overdue := t.Age != nil && seconds(*t.Age) > timeout
	var holds string
	switch {
	case t.Gate:
		holds, f.Harms = "the queue's gate", true
		f.Cause = "A worker froze or lost its network while it held the gate, and no other can lease from the queue meanwhile."
	case t.Rows && handler && !overdue:
		return f, false // it may be a handler at work
	case t.Rows:
		holds, f.Harms = "locks on messages", true
		f.Cause = "A worker or a transactional handler froze, or a person left a transaction open. No worker can lease those messages, or take them back."
	case t.Queue > 0:
		holds, f.Harms = "uncommitted writes to the queue", t.Waiters > 0
		f.Cause = "What it enqueued cannot run, and the messages that it changed stay locked, until it ends."
	case t.Waiters == 0 && !overdue:
		return f, false
	default:
		holds, f.Harms = "locks on the application's rows", t.Waiters > 0 && overdue
		f.Cause = "It may be a transactional handler that froze. Later attempts at its message then wait for its locks until they time out."
	}
	state := "has been idle in its transaction for "
	switch {
	case t.Still == nil:
		state, t.Still = "has kept its transaction open for at least ", new(e.StuckAge.Seconds())
		f.Details = append(f.Details, hiddenBackend)
	case t.Sending:
		state = "has been sending to a client that does not read for "
	}
	f.Summary = fmt.Sprintf("backend %d %s%s, and holds %s", t.PID, state, prose.Duration(seconds(*t.Still).Round(time.Second)), holds)
	if t.Waiters > 0 {
		f.Details = append(f.Details, "it blocks "+prose.Many(t.Waiters, "other backend"))
	}
	if t.Query != "" {
		f.Details = append(f.Details, e.lastQuery(t.Query))
	}
	return f, true
}
