-- name: ForgetLastRun :exec
WITH emails AS (DELETE FROM queue.send_email)
DELETE FROM subscribers;

-- name: Subscribe :exec
INSERT INTO subscribers (id, email)
SELECT n, 'reader' || n || '@example.com' FROM generate_series(1, sqlc.arg(people)::bigint) AS n;

-- name: Unsubscribe :exec
-- Unsubscribe takes one of a thousand equal parts of the list off it.
UPDATE subscribers SET unsubscribed_at = now() WHERE id % 1000 = sqlc.arg(part)::bigint AND unsubscribed_at IS NULL;
