-- name: QueueVersion :many
-- QueueVersion returns one row, or none if the database lacks the queue.
SELECT version, oldest_version
FROM qgen.queues
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text;

-- name: Gate :exec
-- Gate makes a keyed queue's admissions take turns. It is a statement of its
-- own, so that the next has a snapshot from after the wait. Time-outs do not end
-- a server that is blocked sending to a stalled client; tcp_user_timeout does.
SELECT set_config('tcp_user_timeout', '3000', true),
    pg_advisory_xact_lock(1902601584, hashtext(sqlc.arg(namespace)::text || '.' || sqlc.arg(name)::text));

-- name: Notify :exec
SELECT pg_notify(sqlc.arg(channel)::text, sqlc.arg(name)::text);
