-- One event for one endpoint. An endpoint gets its events one at a time and in
-- order, so one that fails holds back those behind it, and nobody else's.
--
-- The attempts last about two and a half days. The event is then dead, and its
-- endpoint stays blocked until someone retries or deletes it.
CREATE TABLE queue.deliver (
    endpoint_id bigint NOT NULL,
    -- Counts the endpoint's events from 1, so that it can spot a repeat.
    sequence    bigint NOT NULL,
    payload     jsonb  NOT NULL
) WITH (
    key          = 'endpoint_id',
    ordered      = true,
    on_dead      = 'block',
    max_attempts = 25,
    backoff      = '1s..6h',
    timeout      = '10s'
);
