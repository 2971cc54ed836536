-- Not the queue's: a blank line follows.

-----------------------
-- Ships one order.
--
-- Twice is harmless.
-----------------------
CREATE TABLE jobs.ship ( -- not a column's
    -- Above,
    state billing.order_state, -- and beside.
    /*
     * In a block.
     */
    items sku[],
    parcel jsonb
        NOT NULL, -- On its last line.
    a int, b int -- Only b's.
    -- After a leading comma.
    , c int
) WITH (Max_Attempts = '3', backoff = '5 minutes', timeout = none, lease = '1m30s', concurrency = 2000, expire_after = '1.5d');
