-- Instants that a client reads or writes are microseconds since 1970, which every driver takes.
--
-- The column missed came with an upgrade. It is read through to_jsonb, so that the same statement serves a table that lacks it.

-- name: ScheduleClock :one
SELECT (extract(epoch FROM clock_timestamp()) * 1000000)::bigint AS micros,
    EXISTS (SELECT 1 FROM pg_catalog.pg_attribute AS a WHERE a.attrelid = 'qgen.schedules'::regclass AND a.attname = 'missed')::boolean AS upgraded;

-- name: SetSchedule :execrows
-- SetSchedule stores a schedule. An unchanged one keeps its next time, and older
-- code leaves the declared one alone.
--
-- If the first instant has passed since the caller read the clock, the schedule
-- that is replaced may have fired for it, and the new one starts at the second.
-- If that has passed too, nothing is written, and the caller starts again.
INSERT INTO qgen.schedules AS s (namespace, name, schedule, cron, time_zone, message, next_at, version, missed)
VALUES (sqlc.arg(namespace)::text, sqlc.arg(name)::text, sqlc.arg(schedule)::text, sqlc.arg(cron)::text,
    sqlc.arg(time_zone)::text, sqlc.arg(message)::text::jsonb,
    to_timestamp(sqlc.arg(first_micros)::bigint / 1000000), sqlc.arg(version)::integer, sqlc.arg(missed)::integer)
ON CONFLICT (namespace, name, schedule) DO UPDATE
SET cron = excluded.cron, time_zone = excluded.time_zone, message = excluded.message, version = excluded.version, missed = excluded.missed,
    next_at = CASE WHEN (s.cron, s.time_zone) = (excluded.cron, excluded.time_zone) THEN s.next_at
        WHEN excluded.next_at > clock_timestamp() OR excluded.next_at >= s.next_at THEN excluded.next_at
        ELSE to_timestamp(sqlc.arg(second_micros)::bigint / 1000000) END
WHERE (s.schedule <> '' OR s.version <= excluded.version) AND to_timestamp(sqlc.arg(second_micros)::bigint / 1000000) > clock_timestamp();

-- name: SetScheduleBeforeUpgrade :execrows
-- SetScheduleBeforeUpgrade is SetSchedule for a table that lacks missed.
INSERT INTO qgen.schedules AS s (namespace, name, schedule, cron, time_zone, message, next_at, version)
VALUES (sqlc.arg(namespace)::text, sqlc.arg(name)::text, sqlc.arg(schedule)::text, sqlc.arg(cron)::text,
    sqlc.arg(time_zone)::text, sqlc.arg(message)::text::jsonb,
    to_timestamp(sqlc.arg(first_micros)::bigint / 1000000), sqlc.arg(version)::integer)
ON CONFLICT (namespace, name, schedule) DO UPDATE
SET cron = excluded.cron, time_zone = excluded.time_zone, message = excluded.message, version = excluded.version,
    next_at = CASE WHEN (s.cron, s.time_zone) = (excluded.cron, excluded.time_zone) THEN s.next_at
        WHEN excluded.next_at > clock_timestamp() OR excluded.next_at >= s.next_at THEN excluded.next_at
        ELSE to_timestamp(sqlc.arg(second_micros)::bigint / 1000000) END
WHERE (s.schedule <> '' OR s.version <= excluded.version) AND to_timestamp(sqlc.arg(second_micros)::bigint / 1000000) > clock_timestamp();

-- name: UndeclareSchedule :exec
-- UndeclareSchedule stops the declared schedule. A row that is never due takes
-- its place, so that an older worker that restarts does not bring it back.
INSERT INTO qgen.schedules AS s (namespace, name, schedule, cron, time_zone, message, next_at, version)
VALUES (sqlc.arg(namespace)::text, sqlc.arg(name)::text, '', 'named', 'UTC', '{}', 'infinity', sqlc.arg(version)::integer)
ON CONFLICT (namespace, name, schedule) DO UPDATE
SET cron = excluded.cron, time_zone = excluded.time_zone, next_at = excluded.next_at, version = excluded.version
WHERE s.version <= excluded.version;

-- name: RemoveSchedule :one
WITH removed AS (
    DELETE FROM qgen.schedules AS s
    WHERE s.namespace = sqlc.arg(namespace)::text AND s.name = sqlc.arg(name)::text AND s.schedule = sqlc.arg(schedule)::text
    RETURNING 1
)
SELECT EXISTS (SELECT 1 FROM removed)::boolean AS found;

-- name: ListSchedules :many
SELECT s.schedule, s.cron, s.time_zone, coalesce(to_jsonb(s) ->> 'missed', '0')::integer AS missed,
    (CASE WHEN isfinite(s.next_at) THEN extract(epoch FROM s.next_at) * 1000000 ELSE 0 END)::bigint AS next_micros
FROM qgen.schedules AS s
WHERE s.namespace = sqlc.arg(namespace)::text AND s.name = sqlc.arg(name)::text AND s.cron <> 'named'
ORDER BY s.schedule COLLATE "C";

-- name: PeekSchedules :one
-- PeekSchedules says whether one is due, and how long it is until the next that is not, up to the horizon.
SELECT EXISTS (
        SELECT 1 FROM qgen.schedules AS s
        WHERE s.namespace = sqlc.arg(namespace)::text AND s.name = sqlc.arg(name)::text AND s.next_at <= statement_timestamp()
            AND s.schedule NOT IN (SELECT unnest(sqlc.arg(resting)::text[]))
    )::boolean AS due,
    (least(statement_timestamp() + sqlc.arg(horizon)::interval, (
        SELECT min(s.next_at) FROM qgen.schedules AS s
        WHERE s.namespace = sqlc.arg(namespace)::text AND s.name = sqlc.arg(name)::text AND s.next_at > statement_timestamp()
    )) - clock_timestamp())::interval AS wait;

-- name: TakeSchedule :many
-- TakeSchedule locks the schedule that has been due longest. Workers pass over
-- each other's, and so share out many that are due together. The lock time-out
-- keeps an enqueue that has to wait for a row from holding up the rest.
SELECT s.schedule, s.cron, s.time_zone, s.message::text AS message, s.next_at, statement_timestamp()::timestamptz AS clock,
    coalesce(to_jsonb(s) ->> 'missed', '0')::integer AS missed, set_config('lock_timeout', '500ms', true)::text AS lock_timeout
FROM qgen.schedules AS s
WHERE s.namespace = sqlc.arg(namespace)::text AND s.name = sqlc.arg(name)::text AND s.next_at <= statement_timestamp()
    AND s.schedule NOT IN (SELECT unnest(sqlc.arg(resting)::text[]))
ORDER BY s.next_at
LIMIT 1
FOR UPDATE SKIP LOCKED;

-- name: AdvanceSchedule :execrows
UPDATE qgen.schedules AS s SET next_at = sqlc.arg(next_at)::timestamptz
WHERE s.namespace = sqlc.arg(namespace)::text AND s.name = sqlc.arg(name)::text AND s.schedule = sqlc.arg(schedule)::text
    AND s.next_at = sqlc.arg(due_at)::timestamptz;

-- name: AllSchedules :many
SELECT s.namespace, s.name, s.schedule, s.cron, s.time_zone, s.message::text AS message,
    coalesce(to_jsonb(s) ->> 'missed', '0')::integer AS missed, least(s.next_at, '9999-01-01')::timestamptz AS next_at
FROM qgen.schedules AS s
WHERE s.cron <> 'named'
ORDER BY s.next_at, s.namespace, s.name, s.schedule
LIMIT sqlc.arg(most)::integer OFFSET sqlc.arg(skip)::integer;

-- name: OverdueSchedules :one
SELECT count(*) AS n, coalesce(extract(epoch FROM now() - greatest(min(s.next_at), 'epoch')), 0)::float8 AS seconds
FROM qgen.schedules AS s
WHERE s.namespace = sqlc.arg(namespace)::text AND s.name = sqlc.arg(name)::text AND s.next_at < now() - sqlc.arg(grace)::interval;
