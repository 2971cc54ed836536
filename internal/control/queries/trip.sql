-- name: OpenTrip :one
-- OpenTrip is the first statement of each transaction that a worker runs.
--
-- A queue is usually empty when its statements are planned, and a plan that
-- suits an empty table is ruinous on a full one. The first four settings leave
-- the planner nothing but index scans, and keep that plan. The next five fix
-- the text form of the columns that are read or written as text.
--
-- The shared lock is never waited for. It tells EndStalledTrips how long this one may take.
--
-- age() gives the distance to the next transaction id without using one up.
SELECT
    (set_config('enable_seqscan', 'off', true)
        || set_config('enable_bitmapscan', 'off', true)
        || set_config('jit', 'off', true)
        || set_config('plan_cache_mode', 'force_generic_plan', true)
        || set_config('DateStyle', 'ISO', true)
        || set_config('IntervalStyle', 'postgres', true)
        || set_config('extra_float_digits', '3', true)
        || set_config('bytea_output', 'hex', true)
        || set_config('array_nulls', 'on', true)
        || pg_advisory_xact_lock_shared(1902601586, sqlc.arg(timeout_ms)::text::integer)::text
        || set_config('statement_timeout', sqlc.arg(timeout_ms)::text, true) IS NULL)::boolean AS unset,
    statement_timestamp()::timestamptz AS clock,
    pg_current_snapshot()::text AS snapshot,
    age(pg_snapshot_xmax(pg_current_snapshot())::xid)::bigint AS unlisted;

-- name: PlanEachTime :exec
-- PlanEachTime follows OpenTrip where a statement may be on shards, for which Citus has no generic plan.
SELECT set_config('plan_cache_mode', 'force_custom_plan', true);

-- name: OpenRead :exec
-- OpenRead is like OpenTrip for an operator's query, which is planned anew each time.
SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
    set_config('enable_sort', 'off', true), set_config('jit', 'off', true), set_config('max_parallel_workers_per_gather', '0', true),
    set_config('DateStyle', 'ISO', true), set_config('IntervalStyle', 'postgres', true),
    set_config('extra_float_digits', '3', true), set_config('bytea_output', 'hex', true),
    set_config('statement_timeout', coalesce(nullif(sqlc.arg(timeout_ms)::text, '0'), current_setting('statement_timeout')), true);

-- name: OpenClaim :exec
-- OpenClaim comes before a claim. A claim has to survive a crash of the server.
-- A row that a policy hides would make NOT EXISTS true; with row_security off
-- the statement fails instead.
SELECT set_config('row_security', 'off', true),
    set_config('synchronous_commit', replace(current_setting('synchronous_commit'), 'off', 'local'), true);

-- name: SavePlanning :exec
-- SavePlanning comes before PlanByIndex. RESET would lose what the session has set for itself.
SELECT set_config('qgen.planning', concat_ws(' ', current_setting('enable_seqscan'), current_setting('enable_bitmapscan'),
    current_setting('jit'), current_setting('plan_cache_mode')), true);

-- name: PlanByIndex :exec
-- PlanByIndex comes before a statement that runs in a handler's transaction.
SELECT set_config('enable_seqscan', 'off', true), set_config('enable_bitmapscan', 'off', true),
    set_config('jit', 'off', true), set_config('plan_cache_mode', 'force_generic_plan', true);

-- name: PlanAsUsual :exec
-- PlanAsUsual undoes PlanByIndex for the handler's own statements.
SELECT set_config('enable_seqscan', saved.was[1], true), set_config('enable_bitmapscan', saved.was[2], true),
    set_config('jit', saved.was[3], true), set_config('plan_cache_mode', saved.was[4], true)
FROM (SELECT string_to_array(current_setting('qgen.planning'), ' ')::text[] AS was) AS saved;

-- name: DefaultIsolation :one
SELECT current_setting('default_transaction_isolation')::text;

-- name: LimitIdle :exec
-- LimitIdle keeps a worker that stalls from holding its rows' locks for ever.
SELECT set_config('idle_in_transaction_session_timeout', sqlc.arg(ms)::text, true);

-- name: LimitLockWait :exec
-- LimitLockWait comes before follow-ups, which wait for a twin that a producer has not committed.
SELECT set_config('lock_timeout', '1s', true);

-- name: OpenGathered :exec
-- OpenGathered comes before the messages of several calls, none of which is to wait for another's twin or group.
SELECT set_config('lock_timeout', '10ms', true);
