-- Not as in River: a dead or cancelled message also counts as a twin, until it is purged.
-- Not as in River: its worker's NextRetry holds only under fromriver.Handler; for a handler of your own, set backoff.

-- River's kind "billing.charge", from jobs.ChargeArgs.
CREATE TABLE queue.billing_charge (
    order_id bigint NOT NULL,
    amount   jsonb NOT NULL,
    UNIQUE (order_id)
) WITH (
    max_attempts = 5,
    unique_while = 'retained',
    retain = '24h',
    backoff = '1s..4d',
    timeout = '1m'
);
