CREATE TABLE public.blocked (n bigint PRIMARY KEY);

CREATE TYPE queue.tone AS ENUM ('plain', 'festive');
CREATE DOMAIN queue.cents AS bigint CHECK (VALUE >= 0);
CREATE TYPE queue.answer AS (twice bigint);

CREATE TABLE queue.mail (n bigint NOT NULL, note text) WITH (
    delivery = 'at_most_once', max_attempts = 3, backoff = '50ms..1s', timeout = '1m', lease = '10s', concurrency = 10, retain = '3650d',
    rate = '500/s', global_concurrency = 5, priorities = 2, trace = true, groups = true, on_finish = 'log',
    cancel_unless = 'NOT EXISTS (SELECT FROM public.blocked b WHERE b.n = mail.n)'
);

CREATE TABLE queue.log (n bigint NOT NULL, final_state text NOT NULL) WITH (batch = 10, batch_wait = '10ms');

CREATE TABLE queue.event (n bigint NOT NULL, account text NOT NULL, UNIQUE (account, n))
WITH (key = 'account', ordered = true, on_dead = 'block', unique_while = 'retained', shards = 2);

CREATE TABLE queue.ask (n bigint NOT NULL, region text NOT NULL)
WITH (key = 'region', key_concurrency = 2, key_rate = '500/s', result = 'queue.answer', retain = '3650d');

CREATE TABLE queue.post (n bigint NOT NULL, UNIQUE (n)) WITH (delivery = 'transactional', on_duplicate = 'replace');

CREATE TABLE queue.typed (
    small smallint, medium integer, single real, double double precision, exact numeric(8, 2), short varchar(5), fixed char(3),
    flag boolean, blob bytea, key uuid, day date, clock time, wall timestamp, moment timestamptz, span interval, doc json, tree jsonb,
    host inet, net cidr, tone queue.tone NOT NULL DEFAULT 'plain', amount queue.cents, words text[],
    address jsonb, account bigint, code text, level text, subnet inet
) WITH (cron = '0 0 1 1 *', time_zone = 'Europe/Paris', expire_after = '3650d');
