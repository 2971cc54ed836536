-- name: Beat :exec
INSERT INTO qgen.workers (id, namespace, host, pid, notifications, queues)
VALUES (sqlc.arg(id)::bigint, sqlc.arg(namespace)::text, sqlc.arg(host)::text, sqlc.arg(pid)::integer,
    sqlc.arg(notifications)::text, sqlc.arg(queues)::text::jsonb)
ON CONFLICT (id) DO UPDATE SET seen_at = excluded.seen_at, notifications = excluded.notifications, queues = excluded.queues;

-- name: AddFigures :exec
-- AddFigures writes in the order of the names, so that two workers do not deadlock.
INSERT INTO qgen.figures AS f
SELECT (jsonb_populate_record(NULL::qgen.figures, e.value || jsonb_build_object(
    'namespace', sqlc.arg(namespace)::text, 'at', date_bin('5 seconds', now(), 'epoch'), 'name', e.key))).*
FROM jsonb_each(sqlc.arg(by_queue)::text::jsonb) AS e
ORDER BY e.key
ON CONFLICT (namespace, at, name) DO UPDATE
SET leased = f.leased + excluded.leased, wait_seconds = f.wait_seconds + excluded.wait_seconds, done = f.done + excluded.done,
    retried = f.retried + excluded.retried, failed = f.failed + excluded.failed, receives = f.receives + excluded.receives,
    empty_receives = f.empty_receives + excluded.empty_receives, lease_seconds = f.lease_seconds + excluded.lease_seconds,
    claims = f.claims + excluded.claims, claim_seconds = f.claim_seconds + excluded.claim_seconds,
    calls = f.calls + excluded.calls, handle_seconds = f.handle_seconds + excluded.handle_seconds,
    records = f.records + excluded.records, record_seconds = f.record_seconds + excluded.record_seconds,
    longest_wait = greatest(f.longest_wait, excluded.longest_wait), widest_wave = greatest(f.widest_wave, excluded.widest_wave);

-- name: Leave :exec
DELETE FROM qgen.workers WHERE id = sqlc.arg(id)::bigint;

-- name: Forget :exec
-- Forget deletes what dead workers left, and old figures.
WITH gone AS (
    DELETE FROM qgen.workers WHERE id = ANY (ARRAY(
        SELECT w.id FROM qgen.workers AS w WHERE w.seen_at < now() - interval '1 hour' ORDER BY w.id FOR UPDATE SKIP LOCKED))
)
DELETE FROM qgen.figures WHERE ctid = ANY (ARRAY(
    SELECT f.ctid FROM qgen.figures AS f WHERE f.namespace = sqlc.arg(namespace)::text AND f.at < now() - interval '1 day'
    ORDER BY f.at LIMIT 20000 FOR UPDATE SKIP LOCKED));

-- name: Workers :many
-- Workers lists those that have missed no more than two beats, as JSON.
SELECT (to_jsonb(w) || jsonb_build_object('id', w.id::text))::text AS worker FROM qgen.workers AS w
WHERE w.seen_at > now() - interval '17 seconds'
ORDER BY w.host, w.pid, w.id;

-- name: LostWorkers :many
-- LostWorkers lists those that stopped reporting in the last hour without leaving, the latest first.
SELECT (to_jsonb(w) || jsonb_build_object('id', w.id::text))::text AS worker FROM qgen.workers AS w
WHERE w.seen_at <= now() - interval '17 seconds' AND w.seen_at > now() - interval '1 hour'
ORDER BY w.seen_at DESC, w.id;

-- name: Figures :many
-- Figures sums the figures of each step, for one queue or, with an empty name, for each.
SELECT to_jsonb(step)::text AS step FROM (
    SELECT f.name, date_bin(sqlc.arg(step)::interval, f.at, sqlc.arg(since)::timestamptz) AS at,
        sum(f.leased) AS leased, sum(f.wait_seconds) AS wait_seconds, sum(f.done) AS done, sum(f.retried) AS retried,
        sum(f.failed) AS failed, sum(f.receives) AS receives, sum(f.empty_receives) AS empty_receives,
        sum(f.lease_seconds) AS lease_seconds, sum(f.claims) AS claims, sum(f.claim_seconds) AS claim_seconds, sum(f.calls) AS calls,
        sum(f.handle_seconds) AS handle_seconds, sum(f.records) AS records, sum(f.record_seconds) AS record_seconds,
        max(f.longest_wait) AS longest_wait, max(f.widest_wave) AS widest_wave
    FROM qgen.figures AS f
    WHERE f.namespace = sqlc.arg(namespace)::text AND f.at >= sqlc.arg(since)::timestamptz AND f.at < sqlc.arg(until)::timestamptz
      AND sqlc.arg(name)::text IN ('', f.name)
    GROUP BY 1, 2
) AS step;

-- name: Clock :one
SELECT statement_timestamp()::timestamptz AS clock;
