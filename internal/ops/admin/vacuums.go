package admin

// Vacuums is the SQL for the pids of the backends that run a plain VACUUM, whose snapshots hold
// nothing back. Any role can tell its parallel workers by their lock, which only they can share.
const Vacuums = `
SELECT pid FROM pg_catalog.pg_stat_progress_vacuum
UNION ALL
SELECT helper.pid FROM pg_catalog.pg_locks AS leader
JOIN pg_catalog.pg_locks AS helper USING (database, relation, mode, granted)
WHERE EXISTS (SELECT FROM pg_catalog.pg_stat_progress_vacuum) AND leader.pid IN (SELECT pid FROM pg_catalog.pg_stat_progress_vacuum)
  AND mode = 'ShareUpdateExclusiveLock' AND granted AND helper.pid IS NOT NULL`

// Began is the SQL for when the transaction of row a of pg_stat_activity began. It is NULL for
// one that analyzes: each table has a snapshot of its own, but the time of the whole command.
const Began = "CASE WHEN a.pid NOT IN (SELECT pid FROM pg_catalog.pg_stat_progress_analyze) THEN a.xact_start END"
