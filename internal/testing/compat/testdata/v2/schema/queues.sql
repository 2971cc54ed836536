CREATE TABLE queue.mail (n bigint NOT NULL, card text) WITH (
    max_attempts = 1, groups = true, metadata = true, secret = 'card', on_failure = 'alert', retain_dead = '3650d', retain_cancelled = '3650d'
);

CREATE TABLE queue.alert (n bigint NOT NULL, final_state text NOT NULL) WITH (metadata = true, delivery = 'transactional');

CREATE TABLE queue.digest (n bigint NOT NULL, UNIQUE (n)) WITH (unique_per = '3650d', retain = '3650d', shards = 2);

CREATE TABLE queue.latest (n bigint NOT NULL, note text NOT NULL, UNIQUE (n)) WITH (on_duplicate = 'replace');

CREATE TABLE queue.tick (name text NOT NULL DEFAULT 'declared') WITH (cron = '0 0 0 1 1 *', missed = 'each up to 2');

CREATE TABLE queue.provider (region text NOT NULL) WITH (kind = 'limit', rate = '1/h', global_concurrency = 2);

CREATE TABLE queue.turn (n bigint NOT NULL, region text NOT NULL) WITH (key = 'n', fair = true, key_concurrency = 1, limited_by = 'provider cost n');

CREATE TYPE queue.paid AS (cents bigint);

CREATE TABLE queue.kid (n bigint NOT NULL) WITH (result = 'queue.paid', retain = '1h');

CREATE TABLE queue.saga (n bigint NOT NULL)
WITH (steps = 'charge queue.paid at_most_once, book queue.paid transactional, note, nap timer', signals = 'tip queue.paid', children = 'kid', checkpoint = 'queue.paid');
