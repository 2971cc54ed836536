-- name: All :many
SELECT q_id FROM queue.note;

-- name: Code :one
SELECT "2fa" FROM queue.note;
