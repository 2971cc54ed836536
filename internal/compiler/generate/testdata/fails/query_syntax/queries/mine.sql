-- name: First :exec
INSERT INTO queue.job (n) VALUE (1);

DELETE FROM queue.job;

-- name: Third :exec
SELEC 1;
