-- name: IdleLimits :one
SELECT (extract(epoch FROM current_setting('idle_session_timeout')::interval) * 1000)::bigint AS session_ms,
    (extract(epoch FROM current_setting('idle_in_transaction_session_timeout')::interval) * 1000)::bigint AS transaction_ms;

-- name: EndStalledTrips :many
-- EndStalledTrips ends the sessions that wait for a worker which has frozen or
-- vanished in the middle of a trip. No time-out of the server's does. The worker
-- itself gives a trip up a second after its time.
WITH waiting AS MATERIALIZED (
    SELECT a.pid, pg_catalog.clock_timestamp() - a.xact_start AS open_for
    FROM pg_catalog.pg_stat_activity AS a
    WHERE a.datname = current_database() AND a.usename = session_user AND a.state = 'active' AND a.wait_event_type = 'Client'
      AND a.xact_start < pg_catalog.clock_timestamp() - interval '3 seconds'
), stalled AS MATERIALIZED (
    SELECT waiting.pid FROM waiting
    WHERE (SELECT min(l.objid::bigint) FROM pg_catalog.pg_locks AS l WHERE l.pid = waiting.pid AND l.classid = 1902601586 AND l.locktype = 'advisory')
        + 1000 < extract(epoch FROM waiting.open_for) * 1000
)
SELECT stalled.pid::integer AS pid FROM stalled WHERE pg_terminate_backend(stalled.pid);

-- name: EndMarkedTransactions :many
-- EndMarkedTransactions ends the transactions of handlers whose messages have been taken back.
WITH marked AS MATERIALIZED (
    SELECT a.pid FROM pg_catalog.pg_locks AS l JOIN pg_catalog.pg_stat_activity AS a ON a.pid = l.pid
    WHERE l.locktype = 'advisory' AND l.classid = 1902601587 AND l.objid::bigint = ANY (sqlc.arg(marks)::bigint[])
      AND a.datname = current_database() AND a.usename = session_user
)
SELECT marked.pid::integer AS pid FROM marked WHERE pg_terminate_backend(marked.pid);
