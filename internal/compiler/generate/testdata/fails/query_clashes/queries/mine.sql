-- name: Logins :many
SELECT * FROM login;

-- name: RenamedLogins :many
SELECT id, seen_at, "seenAt" AS seen_time FROM login;

-- name: Saved :many
SELECT * FROM queries;

-- name: Int64 :many
SELECT id FROM queries;

-- name: Email :one
SELECT id FROM queries WHERE email = $1;

-- name: LastError :one
SELECT err FROM queries;

-- name: Between :many
SELECT id FROM login WHERE seen_at > sqlc.arg(seen_at) AND seen_at < sqlc.arg('seenAt');

-- name: Rows :many
SELECT * FROM find_row;

-- name: Find :one
SELECT id, email FROM queries;

-- name: Moods :many
SELECT mood FROM pilot;

-- name: Time :one
SELECT born FROM pilot;

-- name: WithTx :exec
DELETE FROM pilot;
