-- name: CreateCampaign :one
INSERT INTO campaigns DEFAULT VALUES RETURNING id;

-- name: ExpandCampaign :execrows
-- ExpandCampaign enqueues an email for each subscriber, without a row leaving the database.
-- Run again, it skips those who have one, whether it is waiting or sent.
INSERT INTO queue.send_email (campaign_id, recipient, region, q_group)
SELECT sqlc.arg(campaign_id)::bigint, s.email, s.region, (SELECT qgen.join_group('queue', 'send_email', sqlc.arg(group_id)::bigint))
FROM subscribers s WHERE s.unsubscribed_at IS NULL ORDER BY s.id
ON CONFLICT DO NOTHING;

-- name: RecordSend :exec
-- An unknown email can end a second time, as done, and the two can arrive in either order.
INSERT INTO sends (campaign_id, recipient, state, provider_id)
VALUES (sqlc.arg(campaign_id), sqlc.arg(recipient), sqlc.arg(state), sqlc.narg(provider_id))
ON CONFLICT (campaign_id, recipient) DO UPDATE SET state = excluded.state, provider_id = excluded.provider_id
WHERE sends.state <> 'done';

-- name: FinishCampaign :exec
UPDATE campaigns SET finished_at = now(), not_sent = sqlc.arg(not_sent) WHERE id = sqlc.arg(id) AND finished_at IS NULL;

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
    (SELECT count(*) FROM sends s WHERE s.campaign_id = c.id) AS recorded,
    c.delivered, c.bounced, c.not_sent, (c.finished_at IS NOT NULL)::boolean AS finished
FROM campaigns c LEFT JOIN queue.send_email m ON m.campaign_id = c.id
WHERE c.id = sqlc.arg(id)
GROUP BY c.id;
