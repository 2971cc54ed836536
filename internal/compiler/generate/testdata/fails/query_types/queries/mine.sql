-- name: Total :one
SELECT sum(price) FROM sale;

-- name: Totals :many
SELECT date_trunc('day', at),
       sum(weight),
       avg(took),
       sum(price * count)
FROM sale GROUP BY 1;

-- name: Computed :many
SELECT price * sqlc.arg(rate),
       price * @rate,
       now() - at,
       abs(price),
       CASE WHEN count > 0 THEN price ELSE 0 END
FROM sale;

-- name: Nested :many
WITH totals AS (SELECT id, sum(price) AS total FROM sale GROUP BY id)
SELECT * FROM totals;

-- name: Raise :one
UPDATE sale SET count = count + 1 RETURNING id, price * count;

-- name: Right :many
SELECT sum(id), sum(count), avg(count), sum(price)::numeric AS exact, count(*), max(at)::timestamptz, min(count) + 1
FROM sale GROUP BY count;
