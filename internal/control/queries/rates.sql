-- name: EnsureRate :exec
INSERT INTO qgen.rates (namespace, name) VALUES (sqlc.arg(namespace)::text, sqlc.arg(name)::text)
ON CONFLICT DO NOTHING;

-- name: Reserve :many
-- Reserve takes up to wanted start times, evenly spaced from the first that is
-- free: as many as fill the stretch, but at least needed. It takes none that
-- begin beyond the horizon, and then writes nothing.
--
-- Time that has passed is never handed out, so a pause earns no burst. After a
-- brake the rate recovers by a tenth of itself each second.
WITH current AS MATERIALIZED (
    SELECT r.epoch, r.brake, r.paused_until, coalesce(r.per_second, sqlc.arg(declared)::float8) AS full_rate,
        greatest(r.next_at, r.paused_until, clock_timestamp() + sqlc.arg(lead)::interval) AS first_at
    FROM qgen.rates AS r
    WHERE r.namespace = sqlc.arg(namespace)::text AND r.name = sqlc.arg(name)::text
    FOR UPDATE
), braked AS MATERIALIZED (
    SELECT current.epoch, current.first_at,
        current.full_rate * least(1, current.brake + extract(epoch FROM current.first_at - current.paused_until)::float8 / 10) AS per_second
    FROM current
), taken AS MATERIALIZED (
    SELECT braked.epoch, braked.first_at, braked.per_second,
        CASE WHEN braked.first_at > clock_timestamp() + sqlc.arg(horizon)::interval THEN 0
            ELSE least(sqlc.arg(wanted)::integer, greatest(sqlc.arg(needed)::integer,
                ceil(braked.per_second * extract(epoch FROM sqlc.arg(stretch)::interval)::float8)::integer)) END AS starts
    FROM braked
), written AS (
    UPDATE qgen.rates AS r
    SET next_at = taken.first_at + make_interval(secs => taken.starts / taken.per_second)
    FROM taken
    WHERE r.namespace = sqlc.arg(namespace)::text AND r.name = sqlc.arg(name)::text AND taken.starts > 0
)
SELECT taken.epoch::bigint AS epoch, taken.first_at::timestamptz AS first_at, taken.per_second::float8 AS per_second,
    taken.starts::integer AS starts
FROM taken;

-- name: Throttle :exec
-- Throttle pauses the queue and halves its rate. Calls that were in flight
-- together are refused together, so those within a second count as one.
UPDATE qgen.rates
SET brake = CASE WHEN paused_until > now() - interval '1 second' THEN brake
        ELSE greatest(0.05, least(1, brake + extract(epoch FROM now() - paused_until)::float8 / 10) / 2) END,
    paused_until = greatest(paused_until, now() + sqlc.arg(pause)::interval),
    epoch = epoch + 1
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text;

-- name: SetRate :exec
-- SetRate sets the rate, or with zero goes back to the declared one, and lifts
-- any brake. The new start times begin once every worker has dropped the old.
INSERT INTO qgen.rates AS r (namespace, name, per_second)
VALUES (sqlc.arg(namespace)::text, sqlc.arg(name)::text, nullif(sqlc.arg(per_second)::float8, 0))
ON CONFLICT (namespace, name) DO UPDATE
SET per_second = excluded.per_second, epoch = r.epoch + 1, paused_until = 'epoch', brake = 1,
    next_at = least(r.next_at, clock_timestamp() + interval '300 milliseconds')
WHERE r.per_second IS DISTINCT FROM excluded.per_second;

-- name: StoredRate :many
SELECT coalesce(per_second, 0)::float8 AS per_second,
    greatest(0, extract(epoch FROM paused_until - now()))::float8 AS throttled_seconds,
    coalesce(to_jsonb(r) ->> 'period_seconds', '0')::float8 AS period_seconds
FROM qgen.rates AS r
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text;

-- name: KeepsPeriods :one
SELECT EXISTS (SELECT 1 FROM pg_catalog.pg_attribute AS a WHERE a.attrelid = 'qgen.rates'::regclass AND a.attname = 'period_seconds')::boolean AS upgraded;

-- name: SetPeriod :exec
UPDATE qgen.rates SET period_seconds = nullif(sqlc.arg(seconds)::float8, 0)
WHERE namespace = sqlc.arg(namespace)::text AND name = sqlc.arg(name)::text;
