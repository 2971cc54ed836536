-- name: BacklogAccess :one
-- BacklogAccess is false throughout until the table has come with an upgrade.
SELECT coalesce(has_table_privilege(t.oid, 'SELECT'), false)::boolean AS reads,
    coalesce(has_table_privilege(t.oid, 'SELECT') AND has_table_privilege(t.oid, 'INSERT') AND has_table_privilege(t.oid, 'UPDATE')
        AND has_table_privilege(t.oid, 'DELETE') AND current_setting('transaction_read_only') = 'off', false)::boolean AS writes
FROM (SELECT to_regclass('qgen.backlog') AS oid) AS t;

-- name: ClaimCount :one
-- ClaimCount gives one caller the turn to count, once the last count no longer stands. Wait is the time until it is worth asking again.
-- Versions changes with any migration of a queue.
WITH last AS (
    SELECT max(b.until) AS until FROM qgen.backlog AS b
    WHERE b.namespace = sqlc.arg(namespace)::text AND b.at > now() - sqlc.arg(longest)::interval AND b.at <= now()
), step AS (
    SELECT date_bin('5 seconds', now(), 'epoch') AS at
), claimed AS (
    INSERT INTO qgen.backlog (namespace, at, until)
    SELECT sqlc.arg(namespace)::text, step.at, step.at + interval '5 seconds' FROM step
    WHERE NOT EXISTS (SELECT 1 FROM last WHERE last.until > now())
    ON CONFLICT DO NOTHING
    RETURNING 1
)
SELECT EXISTS (SELECT 1 FROM claimed)::boolean AS claimed, step.at::timestamptz AS at,
    (greatest((SELECT last.until FROM last), step.at + interval '5 seconds') - now())::interval AS wait,
    (SELECT coalesce(sum(q.version), 0) FROM qgen.queues AS q WHERE q.namespace = sqlc.arg(namespace)::text)::bigint AS versions
FROM step;

-- name: StoreCount :exec
WITH old AS (
    DELETE FROM qgen.backlog WHERE ctid = ANY (ARRAY(
        SELECT o.ctid FROM qgen.backlog AS o WHERE o.namespace = sqlc.arg(namespace)::text AND o.at < now() - interval '1 day 10 minutes'
        ORDER BY o.at LIMIT 100 FOR UPDATE SKIP LOCKED))
)
UPDATE qgen.backlog AS b
SET until = b.at + sqlc.arg(stands)::interval, total = nullif(sqlc.arg(total)::text::jsonb, 'null'), queues = sqlc.arg(queues)::text::jsonb
WHERE b.namespace = sqlc.arg(namespace)::text AND b.at = sqlc.arg(at)::timestamptz;

-- name: BacklogPeaks :many
-- BacklogPeaks gives the most that waited in each step that has a count, for one queue or, with an empty name, for all.
SELECT n.step::integer AS step, max((c.pair ->> 0)::bigint)::bigint AS ready, max((c.pair ->> 1)::bigint)::bigint AS held
FROM (
    SELECT extract(epoch FROM b.at - sqlc.arg(since)::timestamptz)::float8 AS first, extract(epoch FROM b.until - sqlc.arg(since)::timestamptz)::float8 AS last,
        CASE WHEN sqlc.arg(name)::text = '' THEN b.total ELSE coalesce(b.queues -> sqlc.arg(name)::text, '[0, 0]') END AS pair
    FROM qgen.backlog AS b
    WHERE b.namespace = sqlc.arg(namespace)::text AND b.at > sqlc.arg(since)::timestamptz - sqlc.arg(longest)::interval AND b.queues IS NOT NULL
    OFFSET 0
) AS c, generate_series(greatest(floor(c.first / sqlc.arg(step_seconds)::float8)::integer, 0),
    least(ceil(c.last / sqlc.arg(step_seconds)::float8)::integer, sqlc.arg(steps)::integer) - 1) AS n (step)
WHERE jsonb_typeof(c.pair) = 'array'
GROUP BY 1;

-- name: WaitBriefly :exec
SELECT set_config('lock_timeout', '100ms', true), set_config('statement_timeout', '1s', true);
