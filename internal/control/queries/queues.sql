-- name: QueueVersion :many
-- QueueVersion returns one row, or none if the database lacks the queue.
-- Until the table has been upgraded, the name concurrency finds the outer NULL.
-- The server parses a prepared statement again once the column is there.
SELECT found.version::integer AS version, found.oldest_version::integer AS oldest_version, found.paused::boolean AS paused,
    coalesce(found.stored, 0)::integer AS concurrency
FROM (SELECT NULL::integer AS concurrency) AS absent, LATERAL (
    SELECT q.version, q.oldest_version, q.paused_at IS NOT NULL AS paused, concurrency AS stored
    FROM qgen.queues AS q
    WHERE q.namespace = sqlc.arg(namespace)::text AND q.name = sqlc.arg(name)::text
) AS found;

-- name: Gate :exec
-- Gate makes a keyed queue's admissions take turns. It is a statement of its
-- own, so that the next has a snapshot from after the wait. Time-outs do not end
-- a server that is blocked sending to a stalled client; tcp_user_timeout does.
-- Only Linux has that, and other servers would log each use of it.
SELECT CASE WHEN version() LIKE '%linux%' THEN set_config('tcp_user_timeout', '3000', true) END,
    pg_advisory_xact_lock(1902601584, hashtext(sqlc.arg(namespace)::text || '.' || sqlc.arg(name)::text));

-- name: Notify :exec
SELECT pg_notify(sqlc.arg(channel)::text, sqlc.arg(name)::text);

-- name: DescribeQueues :many
-- DescribeQueues returns one queue or, for an empty name, all. Each is JSON, which any driver can scan.
SELECT (q.declaration || jsonb_build_object(
    'namespace', q.namespace, 'name', q.name, 'version', q.version, 'paused_at', q.paused_at,
    'order', ARRAY(
        SELECT a.attname FROM pg_catalog.pg_attribute AS a
        JOIN pg_catalog.pg_class AS c ON c.oid = a.attrelid
        JOIN pg_catalog.pg_namespace AS n ON n.oid = c.relnamespace
        WHERE n.nspname = q.namespace AND c.relname = q.name AND a.attnum > 0
        ORDER BY a.attnum)))::text AS description
FROM qgen.queues AS q
WHERE sqlc.arg(name)::text = '' OR q.namespace = sqlc.arg(namespace)::text AND q.name = sqlc.arg(name)::text
ORDER BY q.namespace, q.name;

-- name: SetPaused :many
-- SetPaused returns a row if it changed anything.
UPDATE qgen.queues SET paused_at = CASE WHEN sqlc.arg(paused)::boolean THEN clock_timestamp() END
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text AND (paused_at IS NOT NULL) <> sqlc.arg(paused)::boolean
RETURNING name;

-- name: StoredConcurrency :one
-- StoredConcurrency gives zero for what is not set, also if the table lacks the columns.
SELECT coalesce((to_jsonb(q) ->> 'concurrency')::integer, 0)::integer AS concurrency,
    coalesce((to_jsonb(q) ->> 'global_concurrency')::integer, 0)::integer AS global_concurrency
FROM qgen.queues AS q
WHERE q.namespace = sqlc.arg(namespace)::text AND q.name = sqlc.arg(name)::text;

-- name: SetConcurrency :exec
-- SetConcurrency, like the next, takes zero to go back to the declaration.
UPDATE qgen.queues SET concurrency = nullif(sqlc.arg(handlers)::integer, 0)
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text;

-- name: SetGlobalConcurrency :exec
UPDATE qgen.queues SET global_concurrency = nullif(sqlc.arg(handlers)::integer, 0)
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text;

-- name: Format :one
SELECT coalesce(max(format), 0)::integer FROM qgen.control;
