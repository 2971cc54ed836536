-- name: QueueVersion :many
-- QueueVersion returns one row, or none if the database lacks the queue.
SELECT version, oldest_version, (paused_at IS NOT NULL)::boolean AS paused
FROM qgen.queues
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text;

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

-- name: Format :one
SELECT coalesce(max(format), 0)::integer FROM qgen.control;
