CREATE TYPE queue.tone AS ENUM ('plain');
CREATE DOMAIN queue.region AS varchar(8) NOT NULL;

-- What the provider said.
CREATE TYPE queue.receipt AS (
    provider_id varchar(40), -- Theirs.
    tone        queue.tone,
    "Raw Parts" integer[]
);
COMMENT ON COLUMN queue.receipt.tone IS 'As sent.';

CREATE TABLE queue.send (
    region    queue.region,
    "Account" integer NOT NULL CHECK ("Account" > 0),
    id        uuid PRIMARY KEY,
    urgent    boolean NOT NULL
) WITH (
    key = 'Region, "Account", id, urgent', ordered = true, on_dead = 'continue', key_rate = '5/s',
    result = queue.receipt, on_finish = 'sent', groups = on, unique_while = 'retained'
);

CREATE TABLE queue.sent (
    region      text NOT NULL,
    "Account"   integer NOT NULL CHECK ("Account" > 0),
    provider_id text,
    message_id  bigint NOT NULL,
    final_state text NOT NULL,
    final_error text,
    at          timestamptz NOT NULL DEFAULT now(),
    UNIQUE (message_id, region)
) WITH (priorities = 3, result = 'receipt', retain = '1h', cron = 'Named');

CREATE TABLE queue.reindex (id bigint) WITH (
    on_duplicate = 'replace',
    cancel_unless = 'NOT EXISTS (SELECT FROM queue.send s WHERE s.q_key = reindex.id AND s.q_result_tone = ''plain'')'
);
ALTER TABLE ONLY queue.reindex ADD CONSTRAINT reindex_pkey PRIMARY KEY (id);

CREATE TABLE queue.digest (id integer NOT NULL DEFAULT 1 UNIQUE) WITH (
    cron = '0  9 * * mon', time_zone = 'Europe/Paris', key = id, key_concurrency = 2, ordered = false, priorities = 1
);
