package doctor

import (
	"context"
	"fmt"
	"slices"

	"github.com/qgen-go/qgen/internal/ops/admin"
	"github.com/qgen-go/qgen/internal/text/prose"
)

const (
	// Fewer dead row versions than manyDead cost little, and tooManyDead harm even if vacuum is on its way.
	manyDead    = 50_000
	tooManyDead = 1_000_000
	// A busy queue leaves many between two visits of autovacuum, so it is late only after so many of its naps.
	lateNaps = 5
)

// tableHealth is to be followed by a condition that picks the table.
const tableHealth = `
SELECT s.n_dead_tup, s.n_live_tup, extract(epoch FROM now() - greatest(s.last_vacuum, s.last_autovacuum))::float8,
    extract(epoch FROM current_setting('autovacuum_naptime')::interval)::float8,
    current_setting('autovacuum')::boolean AND current_setting('track_counts')::boolean,
    coalesce((SELECT o.option_value::boolean FROM pg_catalog.pg_options_to_table(c.reloptions) AS o WHERE o.option_name = 'autovacuum_enabled'), true),
    EXISTS (SELECT FROM pg_catalog.pg_locks AS l WHERE l.relation = c.oid AND l.granted AND l.pid IN (
        SELECT p.pid FROM pg_catalog.pg_stat_progress_vacuum AS p WHERE p.datname = current_database()))
FROM pg_catalog.pg_class AS c
JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
JOIN pg_catalog.pg_stat_user_tables AS s ON s.relid = c.oid
WHERE `

type vacuuming struct {
	Dead, Live        int64
	SinceVacuum       *float64 // seconds
	Nap               float64
	ServerOn, TableOn bool
	Vacuuming         bool
}

// vacuum reports a table whose dead row versions are not being removed. It follows the check of snapshots.
func (e *exam) vacuum(ctx context.Context, q *admin.Queue) error {
	tables, err := read[vacuuming](ctx, e, tableHealth+"n.nspname = $1::text::name AND c.relname = $2::text::name", q.Namespace, q.Name)
	if err != nil || len(tables) == 0 {
		return err
	}
	if f, found := e.judgeVacuum(q, tables[0], q == e.queues[0]); found {
		e.add(f)
	}
	return nil
}

// judgeVacuum is told whether this is the first of a server's tables to be judged.
func (e *exam) judgeVacuum(q *admin.Queue, h vacuuming, first bool) (f Finding, found bool) {
	last := "never vacuumed"
	if h.SinceVacuum != nil {
		last = "last vacuumed " + prose.Duration(seconds(*h.SinceVacuum)) + " ago"
	}
	many, vacuum := h.Dead >= manyDead && h.Dead > h.Live/5, "`VACUUM "+q.Table()+"`"
	f = Finding{Check: Vacuum, Harms: many, Queue: q, Summary: "dead row versions are piling up in its table",
		Details: []string{fmt.Sprintf("~%s dead and ~%s live; %s", prose.Number(h.Dead), prose.Number(h.Live), last)}}
	switch {
	case !h.ServerOn:
		// This holds for every queue, so it is said once, and again where it shows.
		if !many && !first {
			return f, false
		} else if !many {
			f.Queue, f.Details, f.Summary = nil, nil, "autovacuum is off"
		}
		f.Cause = "The server has autovacuum or track_counts off, so nothing removes the row versions that each message leaves."
		f.Fix = "Turn both on in the server's settings, and until then run " + vacuum + " and the like."
	case !h.TableOn:
		f.Summary = "autovacuum is off for its table"
		f.Cause = "Nothing removes the row versions that each message leaves, so leases get slower."
		f.Fix = "Run `ALTER TABLE " + q.Table() + " RESET (autovacuum_enabled)`."
	case !many:
		return f, false
	case slices.ContainsFunc(e.findings, func(f Finding) bool { return f.Check == OldSnapshot }):
		f.Cause = "An old snapshot keeps vacuum from removing them."
		f.Fix = "End the old snapshot, then run " + vacuum + "."
	case h.SinceVacuum != nil && *h.SinceVacuum < lateNaps*h.Nap:
		return f, false
	case h.Vacuuming:
		f.Harms, f.Cause = h.Dead >= tooManyDead, "A vacuum is running, and has not caught up."
		f.Fix = "If this stays, raise autovacuum_vacuum_cost_limit so that it works faster."
	default:
		f.Harms, f.Cause = h.Dead >= tooManyDead, "Autovacuum has not come to it lately. After a burst it comes within a nap; otherwise its workers are busy with other tables."
		f.Fix = "Run " + vacuum + ". If this comes back, raise autovacuum_max_workers and autovacuum_vacuum_cost_limit."
	}
	return f, true
}
