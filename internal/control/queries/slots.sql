-- name: LockSlots :exec
-- LockSlots is a statement of its own, so that the next has a snapshot from after the wait.
SELECT pg_advisory_xact_lock(1902601583, hashtext(sqlc.arg(namespace)::text || '.' || sqlc.arg(name)::text));

-- name: GrantSlots :many
-- GrantSlots renews a worker's grant, with as much of what it asks as the
-- others leave. It returns every living worker's row, and the total in force.
--
-- A worker keeps what it has and still asks for, also when the total has been
-- lowered, so that the others see its running handlers. The stored total is read
-- as QueueVersion reads concurrency, in case the table lacks the column.
WITH setting AS MATERIALIZED (
    SELECT coalesce((
        SELECT global_concurrency FROM qgen.queues AS q WHERE q.namespace = sqlc.arg(namespace)::text AND q.name = sqlc.arg(name)::text
    ), sqlc.arg(total)::integer)::integer AS total
    FROM (SELECT NULL::integer AS global_concurrency) AS absent
), others AS MATERIALIZED (
    SELECT s.worker, s.granted, s.wanted
    FROM qgen.slots AS s
    WHERE s.namespace = sqlc.arg(namespace)::text AND s.name = sqlc.arg(name)::text
      AND s.worker <> sqlc.arg(worker)::bigint AND s.expires_at > now()
), dead AS (
    DELETE FROM qgen.slots AS s
    WHERE s.namespace = sqlc.arg(namespace)::text AND s.name = sqlc.arg(name)::text
      AND s.worker <> sqlc.arg(worker)::bigint AND s.expires_at <= now()
), own AS (
    INSERT INTO qgen.slots (namespace, name, worker, granted, wanted, expires_at)
    SELECT sqlc.arg(namespace)::text, sqlc.arg(name)::text, sqlc.arg(worker)::bigint,
        least(sqlc.arg(ask)::integer, greatest(0, (SELECT setting.total FROM setting) - coalesce(sum(others.granted), 0), (
            SELECT s.granted FROM qgen.slots AS s
            WHERE s.namespace = sqlc.arg(namespace)::text AND s.name = sqlc.arg(name)::text
              AND s.worker = sqlc.arg(worker)::bigint AND s.expires_at > now()))),
        sqlc.arg(wanted)::integer, clock_timestamp() + sqlc.arg(lifetime)::interval
    FROM others
    ON CONFLICT (namespace, name, worker) DO UPDATE
    SET granted = excluded.granted, wanted = excluded.wanted, expires_at = excluded.expires_at
    RETURNING worker, granted, wanted
)
SELECT own.worker, own.granted, own.wanted, setting.total FROM own, setting
UNION ALL
SELECT others.worker, others.granted, others.wanted, setting.total FROM others, setting;

-- name: LeaveSlots :exec
DELETE FROM qgen.slots
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text AND worker = sqlc.arg(worker)::bigint;
