-- What the payment provider says of a charge.
CREATE TYPE queue.payment AS (charge_id text, cents bigint);

CREATE TYPE queue.shipment AS (tracking text);

-- One order, from its reservation until its mail is sent.
CREATE TABLE queue.checkout (
    order_id bigint PRIMARY KEY,
    cents    bigint NOT NULL
) WITH (
    steps    = 'reserve transactional, charge queue.payment at_most_once, refund, release transactional',
    signals  = 'shipped queue.shipment',
    children = 'send_email'
);

CREATE TABLE queue.send_email (
    recipient text NOT NULL,
    subject   text NOT NULL
);
