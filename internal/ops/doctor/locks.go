package doctor

import (
	"context"
	"fmt"

	"github.com/qgen-go/qgen/internal/ops/admin"
)

// tableLocks finds the locks that keep workers from writing to a table. A
// request does so as well as a lock that is held, since they queue up behind it.
const tableLocks = `
SELECT coalesce(l.pid, 0), l.mode, l.granted, coalesce(array_to_string(pg_blocking_pids(l.pid), ', '), '')
FROM pg_catalog.pg_locks AS l
WHERE l.locktype = 'relation' AND l.relation = $1::text::regclass
  AND l.database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())
  AND l.mode IN ('ShareLock', 'ShareRowExclusiveLock', 'ExclusiveLock', 'AccessExclusiveLock')
ORDER BY l.granted DESC, l.pid`

// locks reports whether a queue's table is locked, which would hang the other checks too.
func (e *exam) locks(ctx context.Context, q *admin.Queue) (locked bool, err error) {
	locks, err := read[struct {
		PID      int
		Mode     string
		Granted  bool
		Blockers string
	}](ctx, e, tableLocks, q.Table())
	if err != nil || len(locks) == 0 {
		return false, err
	}
	var details []string
	for _, l := range locks {
		switch {
		case l.PID == 0:
			details = append(details, "a prepared transaction holds "+l.Mode)
		case l.Granted:
			details = append(details, fmt.Sprintf("backend %d holds %s", l.PID, l.Mode))
		default:
			details = append(details, fmt.Sprintf("backend %d waits for %s, behind backend %s", l.PID, l.Mode, l.Blockers))
		}
	}
	e.add(Finding{Check: Locked, Harms: true, Queue: q, Summary: "its table is locked, so producers and workers wait", Details: details,
		Cause: "A migration, VACUUM FULL, CREATE INDEX or LOCK TABLE holds the table, or is waiting for it.",
		Fix:   "Let it finish, or end it with `SELECT pg_terminate_backend(PID)`. Then run `qgen doctor` again, for the checks that the lock kept out."})
	return true, nil
}
