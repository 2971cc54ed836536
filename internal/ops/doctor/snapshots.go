package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/store/figures"
	"github.com/qgen-go/qgen/internal/text/prose"
)

// farBehind is the age in transactions from which a snapshot is old, if its age in time cannot be known.
const farBehind = 1_000_000

// whoIs is the SQL for the owner and the query of row a of pg_stat_activity.
const whoIs = `concat_ws(', ', 'role ' || a.usename, 'database ' || a.datname, 'application ' || nullif(a.application_name, ''), 'from ' || host(a.client_addr), a.state),
    CASE WHEN a.state IS NULL THEN '' ELSE a.query END`

const hiddenBackend = "this role cannot see its query or when it began; a member of pg_read_all_stats can"

func endBackend(pid string) string {
	return "Have its owner end the transaction, or run `SELECT pg_terminate_backend(" + pid + ")`, which rolls it back. " +
		"idle_in_transaction_session_timeout ends forgotten ones."
}

// holders lists all that keeps dead rows from being removed in this database.
//
// A transaction that has written, in any database, sets the xmin of every later
// snapshot; their backends are not to blame for that. VACUUM's own snapshot holds
// nothing back. Any role sees every backend's ids, but not its times or its query.
const holders = `
WITH writers AS (
    SELECT backend_xid AS id FROM pg_catalog.pg_stat_activity WHERE backend_xid IS NOT NULL
    UNION ALL SELECT transaction FROM pg_catalog.pg_prepared_xacts
)
SELECT 'backend', a.pid::text, greatest(age(a.backend_xid), age(a.backend_xmin))::bigint, extract(epoch FROM now() - ` + admin.Began + `)::float8,
    ` + whoIs + `
FROM pg_catalog.pg_stat_activity AS a
WHERE a.pid <> pg_backend_pid() AND a.usename IS NOT NULL AND a.pid NOT IN (` + admin.Vacuums + `)
  AND (a.backend_xid IS NOT NULL OR a.datname = current_database() AND a.backend_xmin IS NOT NULL
      AND (a.xact_start IS NOT NULL OR NOT EXISTS (SELECT FROM writers WHERE writers.id = a.backend_xmin)))
UNION ALL
SELECT 'prepared', quote_literal(gid), age(transaction), extract(epoch FROM now() - prepared), concat('role ', owner, ', database ', database), ''
FROM pg_catalog.pg_prepared_xacts
UNION ALL
SELECT 'slot', quote_literal(slot_name), age(xmin), NULL, CASE WHEN active THEN 'a standby is using it' ELSE 'nothing is using it' END, ''
FROM pg_catalog.pg_replication_slots WHERE xmin IS NOT NULL
UNION ALL
SELECT 'standby', pid::text, age(backend_xmin), NULL, concat_ws(', ', 'role ' || usename, 'application ' || nullif(application_name, ''), 'from ' || host(client_addr)), ''
FROM pg_catalog.pg_stat_replication WHERE backend_xmin IS NOT NULL
ORDER BY 3 DESC, 4 DESC NULLS LAST`

// landmark is the age of the last transaction that is known to have run before
// a time. Workers' figures are dated writes, and so put a date on an id.
const landmark = `
SELECT coalesce(min(age(f.xmin)), $2::bigint) FROM qgen.figures AS f
WHERE f.at < now() - make_interval(secs => $1::float8) AND f.at > now() - interval '1 day'`

type holder struct {
	Kind, Name   string
	Transactions int64
	Seconds      *float64 // nil if the role may not see it, or the server does not know
	Who, Query   string
}

func (e *exam) snapshots(ctx context.Context) error {
	var limit int64
	if err := e.pool.QueryRow(ctx, landmark, (e.SnapshotAge + figures.Step).Seconds(), farBehind).Scan(&limit); err != nil {
		return err
	}
	all, err := read[holder](ctx, e, holders)
	if err != nil {
		return err
	}
	for _, h := range all {
		if h.old(e.SnapshotAge, min(limit, farBehind)) {
			e.add(h.finding(e))
		}
	}
	return nil
}

// old goes by its age in transactions only if that in time is not known.
func (h holder) old(age time.Duration, transactions int64) bool {
	return h.Seconds != nil && seconds(*h.Seconds) >= age || h.Seconds == nil && h.Transactions > transactions
}

func (h holder) finding(e *exam) Finding {
	age := prose.Many(h.Transactions, "transaction")
	if h.Seconds != nil {
		age = prose.Duration(seconds(*h.Seconds).Round(time.Second)) + " and " + age
	}
	f := Finding{Check: OldSnapshot, Harms: true, Details: []string{h.Who},
		Cause: "Vacuum can remove no row that was changed since, so the queues' tables and indexes grow with every message."}
	var who string
	switch h.Kind {
	case "backend":
		who = "backend " + h.Name
		f.Fix = endBackend(h.Name)
		if h.Query != "" {
			f.Details = append(f.Details, e.lastQuery(h.Query))
		} else if h.Seconds == nil {
			f.Details = append(f.Details, hiddenBackend)
		}
	case "prepared":
		who = "prepared transaction " + h.Name
		f.Fix = fmt.Sprintf("Ask its transaction manager how it ended, then run `COMMIT PREPARED %[1]s` or `ROLLBACK PREPARED %[1]s` in its database.", h.Name)
	case "slot":
		who = "replication slot " + h.Name
		f.Fix = "End the long query on its standby, or bring the standby back. If that is gone for good, run `SELECT pg_drop_replication_slot(" + h.Name + ")`."
	default:
		who = "the standby at backend " + h.Name
		f.Fix = "End the long query on that standby, or turn off its hot_standby_feedback, which lets such queries be cancelled."
	}
	f.Summary = who + " holds a snapshot that is " + age + " old"
	return f
}
