-- One email to one recipient. The provider has no idempotency key, so a call
-- whose fate is not known must never be repeated.
CREATE TABLE queue.send_email (
    campaign_id bigint NOT NULL,
    recipient   text   NOT NULL CHECK (recipient LIKE '%@%')
) WITH (
    delivery      = 'at_most_once',
    rate          = '200/s',
    timeout       = '30s',
    retain        = '7d',
    cancel_unless = $$
        EXISTS (SELECT 1 FROM subscribers s WHERE s.email = send_email.recipient AND s.unsubscribed_at IS NULL)
        AND EXISTS (SELECT 1 FROM campaigns c WHERE c.id = send_email.campaign_id AND c.cancelled_at IS NULL)
    $$
);

-- What became of an email. The campaign's counters move in the transaction that
-- finishes the batch, so each message is counted once.
CREATE TABLE queue.feedback (
    campaign_id bigint  NOT NULL,
    recipient   text    NOT NULL,
    bounced     boolean NOT NULL
) WITH (
    delivery    = 'transactional',
    batch       = 500,
    batch_wait  = '250ms',
    concurrency = 2
);
