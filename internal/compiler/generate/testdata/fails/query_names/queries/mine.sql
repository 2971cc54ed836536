-- name: Fan :exec
INSERT INTO queue.job (n) SELECT id FROM customers;

-- name: Look :many
SELECT m FROM queue.job;
