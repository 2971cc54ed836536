-- name: OpenGroup :one
INSERT INTO qgen.groups (namespace, name) VALUES (sqlc.arg(namespace)::text, sqlc.arg(name)::text) RETURNING id;

-- name: SealGroup :many
-- SealGroup waits for the transactions that are adding members. It returns a row if the group was open.
UPDATE qgen.groups SET then_queue = sqlc.arg(then_queue)::text, then_message = sqlc.arg(then_message)::text::jsonb
WHERE id = sqlc.arg(id)::bigint AND namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text AND then_queue IS NULL
RETURNING id;

-- name: SealedAmong :many
SELECT g.id FROM qgen.groups AS g WHERE g.id = ANY (sqlc.arg(ids)::bigint[]) AND g.then_message IS NOT NULL;

-- name: SealedAfter :many
SELECT g.id FROM qgen.groups AS g
WHERE g.namespace = sqlc.arg(namespace)::text AND g.name = sqlc.arg(name)::text AND g.then_queue IS NOT NULL AND g.id > sqlc.arg(after)::bigint
ORDER BY g.id
LIMIT sqlc.arg(most)::integer;

-- name: TakeGroup :many
-- TakeGroup returns a row to the one transaction that is to enqueue the completion message.
DELETE FROM qgen.groups WHERE id = sqlc.arg(id)::bigint AND then_queue IS NOT NULL
RETURNING then_queue::text AS then_queue, then_message::text AS then_message;
