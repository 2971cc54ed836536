CREATE TABLE IF NOT EXISTS subscribers (
    id              bigint PRIMARY KEY,
    email           text   NOT NULL UNIQUE,
    region          text   NOT NULL,
    unsubscribed_at timestamptz
);

CREATE TABLE IF NOT EXISTS campaigns (
    id           bigserial PRIMARY KEY,
    cancelled_at timestamptz,
    delivered    bigint NOT NULL DEFAULT 0,
    bounced      bigint NOT NULL DEFAULT 0,
    finished_at  timestamptz,
    not_sent     bigint NOT NULL DEFAULT 0
);

CREATE TABLE IF NOT EXISTS sends (
    campaign_id bigint NOT NULL,
    recipient   text   NOT NULL,
    state       text   NOT NULL,
    provider_id text,
    PRIMARY KEY (campaign_id, recipient)
);
