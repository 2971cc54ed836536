-- name: Fan :execrows
INSERT INTO queue.offer (email, plan)
SELECT email, plan FROM member WHERE plan = sqlc.arg(plan);

-- name: Futures :many
SELECT id FROM future;

-- name: Tiers :many
SELECT tier FROM member;

-- name: Backlog :many
SELECT email FROM backlog;
