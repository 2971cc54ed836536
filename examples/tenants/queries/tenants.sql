-- name: Clear :exec
WITH summaries AS (DELETE FROM queue.summarise) DELETE FROM queue.answer;
