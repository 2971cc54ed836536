CREATE TABLE IF NOT EXISTS subscribers (
    id              bigint PRIMARY KEY,
    email           text   NOT NULL UNIQUE,
    unsubscribed_at timestamptz
);

CREATE TABLE IF NOT EXISTS campaigns (
    id           bigserial PRIMARY KEY,
    cancelled_at timestamptz,
    delivered    bigint NOT NULL DEFAULT 0,
    bounced      bigint NOT NULL DEFAULT 0
);
