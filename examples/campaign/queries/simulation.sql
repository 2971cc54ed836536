-- name: ForgetLastRun :exec
WITH emails AS (DELETE FROM queue.send_email), records AS (DELETE FROM sends)
DELETE FROM subscribers;

-- name: Subscribe :exec
INSERT INTO subscribers (id, email, region)
SELECT n, 'reader' || n || '@example.com', CASE WHEN n % 10 < 6 THEN 'us' WHEN n % 10 < 9 THEN 'eu' ELSE 'ap' END
FROM generate_series(1, sqlc.arg(people)::bigint) AS n;

-- name: Unsubscribe :exec
-- Unsubscribe takes one of a thousand equal parts of the list off it.
UPDATE subscribers SET unsubscribed_at = now() WHERE id % 1000 = sqlc.arg(part)::bigint AND unsubscribed_at IS NULL;
