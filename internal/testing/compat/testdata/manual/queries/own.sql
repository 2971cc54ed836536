-- name: ExpandCampaign :execrows
INSERT INTO queue.send_email (campaign_id, recipient) SELECT sqlc.arg(campaign_id), email FROM subscribers;
