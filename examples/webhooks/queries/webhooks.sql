-- name: ForgetLastRun :exec
DELETE FROM queue.deliver;

-- name: Backlogs :many
-- Backlogs lists the endpoints that have events waiting. Only an endpoint's first event has attempts.
SELECT endpoint_id, count(*) AS events, max(q_attempt)::integer AS attempts
FROM queue.deliver GROUP BY endpoint_id;
