-- name: Expand :execrows
INSERT INTO mail.send (recipient, plan, since)
SELECT email, plan, joined FROM customers WHERE joined < sqlc.arg(before) ORDER BY id;

-- name: Newest :one
SELECT joined, credit FROM customers ORDER BY id DESC LIMIT 1;
