-- name: QueueVersion :many
-- QueueVersion returns one row, or none if the database lacks the queue.
SELECT version, oldest_version
FROM qgen.queues
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text;
