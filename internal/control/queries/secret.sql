-- name: ReadsStoredMessages :one
-- ReadsStoredMessages is false for a viewer's role where a queue has secret columns.
SELECT has_column_privilege('qgen.schedules', 'message', 'SELECT')::boolean AS reads;

-- name: AllSchedulesWithoutMessages :many
SELECT s.namespace, s.name, s.schedule, s.cron, s.time_zone, least(s.next_at, '9999-01-01')::timestamptz AS next_at
FROM qgen.schedules AS s
WHERE s.cron <> 'named'
ORDER BY s.next_at, s.namespace, s.name, s.schedule
LIMIT sqlc.arg(most)::integer OFFSET sqlc.arg(skip)::integer;
