-- name: CreateCampaign :one
INSERT INTO campaigns DEFAULT VALUES RETURNING id;

-- name: ExpandCampaign :execrows
-- ExpandCampaign enqueues an email for each subscriber, without a row leaving the database.
INSERT INTO queue.send_email (campaign_id, recipient)
SELECT sqlc.arg(campaign_id)::bigint, s.email FROM subscribers s WHERE s.unsubscribed_at IS NULL ORDER BY s.id;

-- name: CancelCampaign :exec
UPDATE campaigns SET cancelled_at = now() WHERE id = sqlc.arg(id) AND cancelled_at IS NULL;

-- name: CountFeedback :exec
UPDATE campaigns SET delivered = delivered + sqlc.arg(delivered), bounced = bounced + sqlc.arg(bounced)
WHERE id = sqlc.arg(id);

-- name: Progress :one
SELECT count(*) FILTER (WHERE m.q_state = 'queued') AS queued,
    count(*) FILTER (WHERE m.q_state = 'done') AS sent,
    count(*) FILTER (WHERE m.q_state = 'cancelled') AS cancelled,
    count(*) FILTER (WHERE m.q_state = 'unknown') AS unknown,
    count(*) FILTER (WHERE m.q_state = 'dead') AS dead,
    c.delivered, c.bounced
FROM campaigns c LEFT JOIN queue.send_email m ON m.campaign_id = c.id
WHERE c.id = sqlc.arg(id)
GROUP BY c.id;
