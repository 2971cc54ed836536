-- What the provider says when it accepts an email.
CREATE TYPE queue.receipt AS (provider_id text);

-- One email to one recipient. The provider has no idempotency key, so a call
-- whose fate is not known must never be repeated.
CREATE TABLE queue.send_email (
    campaign_id bigint NOT NULL,
    recipient   text   NOT NULL CHECK (recipient LIKE '%@%'),
    region      text   NOT NULL,
    UNIQUE (campaign_id, recipient)
) WITH (
    delivery      = 'at_most_once',
    key           = 'region',
    key_rate      = '20/s',
    timeout       = '30s',
    retain        = '7d',
    unique_while  = 'retained',
    result        = 'queue.receipt',
    on_finish     = 'record_send',
    groups        = true,
    cancel_unless = $$
        EXISTS (SELECT 1 FROM subscribers s WHERE s.email = send_email.recipient AND s.unsubscribed_at IS NULL)
        AND EXISTS (SELECT 1 FROM campaigns c WHERE c.id = send_email.campaign_id AND c.cancelled_at IS NULL)
    $$
);

-- How an email ended, enqueued in the transaction that ends it.
CREATE TABLE queue.record_send (
    campaign_id bigint NOT NULL,
    recipient   text   NOT NULL,
    final_state text   NOT NULL,
    provider_id text
) WITH (
    delivery    = 'transactional',
    batch       = 500,
    batch_wait  = '250ms',
    concurrency = 1
);

-- Enqueued once, when the last email of a campaign's group has ended.
CREATE TABLE queue.finish_campaign (
    campaign_id bigint NOT NULL,
    group_id    bigint NOT NULL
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
