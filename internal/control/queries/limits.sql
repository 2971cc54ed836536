-- name: LockLimits :exec
-- LockLimits has the workers that share some limits take turns. It is a statement of its own, so
-- that the next has a snapshot from after the wait. Every worker takes its locks in the same order.
SELECT pg_advisory_xact_lock(1902601589, sorted.hash)
FROM (SELECT DISTINCT hashtext(sqlc.arg(namespace)::text || '.' || unnest(sqlc.arg(names)::text[])) AS hash ORDER BY 1) AS sorted;

-- name: ReadBuckets :many
-- ReadBuckets follows LockLimits, and gives each bucket's state with the terms in force. Zero stands for none.
-- The buckets of the queue's own rate and key_rate have no limit's row, and give what was set in place of those.
SELECT asked.name::text AS name, asked.key::bigint AS key, statement_timestamp()::timestamptz AS clock,
    coalesce((SELECT b.state::text FROM qgen.buckets AS b
        WHERE b.namespace = sqlc.arg(namespace)::text AND b.name = asked.name AND b.key = asked.key), '{}')::text AS state,
    (l.name IS NOT NULL)::boolean AS declared,
    coalesce(k.rate_count, l.rate_count, l.declared_count, 0)::bigint AS rate_count,
    coalesce(k.rate_seconds, l.rate_seconds, l.declared_seconds, 0)::float8 AS rate_seconds,
    coalesce(k.concurrency, l.concurrency, l.declared_concurrency, 0)::integer AS concurrency,
    coalesce(CASE asked.name
        WHEN sqlc.arg(rate)::text THEN (SELECT r.per_second FROM qgen.rates AS r
            WHERE r.namespace = sqlc.arg(namespace)::text AND r.name = sqlc.arg(queue)::text)
        WHEN sqlc.arg(key_rate)::text THEN (SELECT r.per_second FROM qgen.key_rates AS r
            WHERE r.namespace = sqlc.arg(namespace)::text AND r.name = sqlc.arg(queue)::text AND r.key = asked.key)
    END, 0)::float8 AS own_per_second
FROM (SELECT unnest(sqlc.arg(names)::text[]) AS name, unnest(sqlc.arg(keys)::bigint[]) AS key) AS asked
LEFT JOIN LATERAL (
    SELECT o.name, o.declared_count, o.declared_seconds, o.declared_concurrency, o.rate_count, o.rate_seconds, o.concurrency
    FROM qgen.limits AS o WHERE o.namespace = sqlc.arg(namespace)::text AND o.name = asked.name LIMIT 1
) AS l ON true
LEFT JOIN LATERAL (
    SELECT o.rate_count, o.rate_seconds, o.concurrency
    FROM qgen.keys AS o WHERE o.namespace = sqlc.arg(namespace)::text AND o.name = asked.name AND o.key = asked.key LIMIT 1
) AS k ON true;

-- name: WriteBuckets :exec
-- WriteBuckets follows LockLimits.
INSERT INTO qgen.buckets (namespace, name, key, state, idle_at)
SELECT sqlc.arg(namespace)::text, unnest(sqlc.arg(names)::text[]), unnest(sqlc.arg(keys)::bigint[]),
    unnest(sqlc.arg(states)::text[])::jsonb, unnest(sqlc.arg(idle_ats)::timestamptz[])
ON CONFLICT (namespace, name, key) DO UPDATE SET state = excluded.state, idle_at = excluded.idle_at;

-- name: ForgetBuckets :exec
-- ForgetBuckets deletes rows that say nothing any more. It follows LockLimits.
DELETE FROM qgen.buckets
WHERE ctid = ANY (ARRAY(
    SELECT b.ctid FROM qgen.buckets AS b
    WHERE b.namespace = sqlc.arg(namespace)::text AND b.name = ANY (sqlc.arg(names)::text[]) AND b.idle_at < now() - interval '10 seconds'
    LIMIT 20000
));

-- name: SetLimitRate :exec
-- SetLimitRate, like the next, takes zero to go back to the declaration.
UPDATE qgen.limits SET rate_count = nullif(sqlc.arg(rate_count)::bigint, 0), rate_seconds = nullif(sqlc.arg(rate_seconds)::float8, 0)
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text;

-- name: SetLimitConcurrency :exec
UPDATE qgen.limits SET concurrency = nullif(sqlc.arg(handlers)::integer, 0)
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text;
