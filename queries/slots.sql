-- name: LockSlots :exec
-- LockSlots is a statement of its own, so that the next has a snapshot from after the wait.
SELECT pg_advisory_xact_lock(1902601583, hashtext(sqlc.arg(namespace)::text || '.' || sqlc.arg(name)::text));

-- name: GrantSlots :many
-- GrantSlots renews a worker's grant, with as much of what it asks as the
-- others leave. It returns every living worker's row.
WITH others AS MATERIALIZED (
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
        greatest(0, least(sqlc.arg(ask)::integer, sqlc.arg(total)::integer - coalesce(sum(others.granted), 0))),
        sqlc.arg(wanted)::integer, clock_timestamp() + sqlc.arg(lifetime)::interval
    FROM others
    ON CONFLICT (namespace, name, worker) DO UPDATE
    SET granted = excluded.granted, wanted = excluded.wanted, expires_at = excluded.expires_at
    RETURNING worker, granted, wanted
)
SELECT own.worker, own.granted, own.wanted FROM own
UNION ALL
SELECT others.worker, others.granted, others.wanted FROM others;

-- name: LeaveSlots :exec
DELETE FROM qgen.slots
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text AND worker = sqlc.arg(worker)::bigint;
