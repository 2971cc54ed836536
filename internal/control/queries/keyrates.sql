-- name: ReserveKeys :many
-- ReserveKeys takes, for each key, those of the wanted start times that are
-- within reach. For the other messages it says from when to put them off: a
-- key's backlog waits in the table, spread out at the key's full rate. It follows
-- LockSlots, and its keys are distinct. A pause brakes a key as Throttle does.
WITH asked AS MATERIALIZED (
    SELECT unnest(sqlc.arg(keys)::bigint[]) AS key, unnest(sqlc.arg(wanted)::integer[]) AS wanted,
        unnest(sqlc.arg(pauses)::interval[]) AS pause
), stored AS MATERIALIZED (
    SELECT asked.key, asked.wanted, asked.pause, coalesce(r.per_second, sqlc.arg(declared)::float8) AS full_rate,
        coalesce(r.next_at, 'epoch') AS next_at, coalesce(r.paused_until, 'epoch') AS paused_until, coalesce(r.brake, 1) AS brake,
        -- The backlog of a key that has gone quiet is no longer there.
        CASE WHEN greatest(r.next_at, r.paused_until) > now() - interval '2 seconds' THEN r.tail_at END AS tail_at
    FROM asked
    LEFT JOIN LATERAL (
        SELECT k.per_second, k.next_at, k.paused_until, k.brake, k.tail_at FROM qgen.key_rates AS k
        WHERE k.namespace = sqlc.arg(namespace)::text AND k.name = sqlc.arg(name)::text AND k.key = asked.key
        LIMIT 1
    ) AS r ON true
), braked AS MATERIALIZED (
    SELECT stored.key, stored.wanted, stored.full_rate, stored.next_at, stored.tail_at,
        CASE WHEN stored.pause = '0' OR stored.paused_until > now() - interval '1 second' THEN stored.brake
            ELSE greatest(0.05, least(1, stored.brake + extract(epoch FROM now() - stored.paused_until)::float8 / 10) / 2) END AS brake,
        CASE WHEN stored.pause = '0' THEN stored.paused_until ELSE greatest(stored.paused_until, now() + stored.pause) END AS paused_until,
        statement_timestamp() + sqlc.arg(lead)::interval AS soonest
    FROM stored
), timed AS MATERIALIZED (
    SELECT braked.key, braked.wanted, braked.full_rate, braked.next_at, braked.tail_at, braked.brake, braked.paused_until,
        greatest(braked.next_at, braked.paused_until, braked.soonest) AS first_at,
        braked.soonest + sqlc.arg(reach)::interval AS last_at,
        braked.full_rate * least(1, braked.brake + greatest(0, extract(epoch FROM braked.soonest - braked.paused_until)::float8 / 10)) AS per_second
    FROM braked
), taken AS MATERIALIZED (
    SELECT timed.key, timed.wanted, timed.full_rate, timed.next_at, timed.tail_at, timed.brake, timed.paused_until, timed.first_at, timed.per_second,
        greatest(0, least(timed.wanted, 1 + floor(timed.per_second * extract(epoch FROM timed.last_at - timed.first_at)::float8))) AS starts
    FROM timed
), planned AS MATERIALIZED (
    SELECT taken.key, taken.wanted, taken.full_rate, taken.brake, taken.paused_until, taken.first_at, taken.per_second, taken.starts,
        CASE WHEN taken.starts > 0 THEN taken.first_at + make_interval(secs => taken.starts / taken.per_second) ELSE taken.next_at END AS next_at,
        greatest(taken.tail_at, taken.first_at + make_interval(secs => taken.starts / taken.per_second)) AS later_at
    FROM taken
), written AS (
    INSERT INTO qgen.key_rates (namespace, name, key, next_at, paused_until, brake, tail_at)
    SELECT sqlc.arg(namespace)::text, sqlc.arg(name)::text, planned.key, planned.next_at, planned.paused_until, planned.brake,
        planned.later_at + make_interval(secs => (planned.wanted - planned.starts) / planned.full_rate)
    FROM planned
    ON CONFLICT (namespace, name, key) DO UPDATE
    SET next_at = excluded.next_at, paused_until = excluded.paused_until, brake = excluded.brake, tail_at = excluded.tail_at
)
SELECT planned.key::bigint AS key, planned.first_at::timestamptz AS first_at, planned.per_second::float8 AS per_second,
    planned.starts::integer AS starts, planned.later_at::timestamptz AS later_at, planned.full_rate::float8 AS full_rate
FROM planned;

-- name: ForgetKeys :exec
-- ForgetKeys deletes rows that say nothing any more. It follows LockSlots.
DELETE FROM qgen.key_rates
WHERE ctid = ANY (ARRAY(
    SELECT k.ctid FROM qgen.key_rates AS k
    WHERE k.namespace = sqlc.arg(namespace)::text AND k.name = sqlc.arg(name)::text AND k.per_second IS NULL
      AND greatest(k.next_at, k.paused_until, k.tail_at) < now() - interval '10 seconds'
    LIMIT 20000
));

-- name: SetKeyRate :many
-- SetKeyRate is like SetRate, and returns a row if it changed anything. It follows LockSlots.
INSERT INTO qgen.key_rates AS r (namespace, name, key, per_second)
VALUES (sqlc.arg(namespace)::text, sqlc.arg(name)::text, sqlc.arg(key)::bigint, nullif(sqlc.arg(per_second)::float8, 0))
ON CONFLICT (namespace, name, key) DO UPDATE
SET per_second = excluded.per_second, paused_until = 'epoch', brake = 1, tail_at = 'epoch',
    next_at = least(r.next_at, clock_timestamp() + interval '500 milliseconds')
WHERE r.per_second IS DISTINCT FROM excluded.per_second
RETURNING r.key;
