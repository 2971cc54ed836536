-- name: KeyChanges :many
-- KeyChanges gives the settings of a queue's keys that have changed since a revision. Zero stands for the usual.
SELECT key, revision, coalesce(weight, 0)::integer AS weight, coalesce(concurrency, 0)::integer AS concurrency,
    (paused_at IS NOT NULL)::boolean AS paused
FROM qgen.keys
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text AND revision > sqlc.arg(after)::bigint
ORDER BY revision
LIMIT sqlc.arg(most)::integer;

-- name: LockKeys :exec
-- LockKeys has the changes to one queue's keys take turns, so that their revisions are committed in order.
SELECT pg_advisory_xact_lock(1902601588, hashtext(sqlc.arg(namespace)::text || '.' || sqlc.arg(name)::text));

-- name: StoreKey :exec
-- StoreKey follows LockKeys, and takes zero for what is not set. Under a snapshot from before the
-- last change, it would repeat that change's revision, so the clock keeps the new one ahead.
INSERT INTO qgen.keys AS k (namespace, name, key, revision, label, weight, concurrency, paused_at, rate_count, rate_seconds)
SELECT sqlc.arg(namespace)::text, sqlc.arg(name)::text, sqlc.arg(key)::bigint,
    greatest(max(o.revision) + 1, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint),
    nullif(sqlc.arg(label)::text, '')::jsonb, nullif(sqlc.arg(weight)::integer, 0), nullif(sqlc.arg(concurrency)::integer, 0),
    CASE WHEN sqlc.arg(paused)::boolean THEN clock_timestamp() END, nullif(sqlc.arg(rate_count)::bigint, 0), nullif(sqlc.arg(rate_seconds)::float8, 0)
FROM qgen.keys AS o
WHERE o.namespace = sqlc.arg(namespace)::text AND o.name = sqlc.arg(name)::text
ON CONFLICT (namespace, name, key) DO UPDATE
SET revision = excluded.revision, label = excluded.label, weight = excluded.weight, concurrency = excluded.concurrency,
    paused_at = CASE WHEN excluded.paused_at IS NOT NULL THEN coalesce(k.paused_at, excluded.paused_at) END,
    rate_count = excluded.rate_count, rate_seconds = excluded.rate_seconds;

-- name: CountLimitedKeys :one
SELECT count(*) FROM qgen.keys
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text AND (concurrency IS NOT NULL OR paused_at IS NOT NULL);
