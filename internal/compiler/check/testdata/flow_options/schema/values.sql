CREATE TYPE queue.tone AS ENUM ('plain');
CREATE TABLE queue.bad_values () WITH (
    key = 'a b',
    key_concurrency = 10001,
    key_rate = 'fast',
    ordered,
    on_dead = 'skip',
    priorities = 17,
    on_duplicate = 'update',
    unique_while = 'queued',
    cron = '61 * * * *',
    time_zone = 'Mars/Olympus',
    result = 'a.b.c',
    on_finish = '',
    groups = 'maybe'
);
CREATE TABLE queue.key_unknown (account_id bigint NOT NULL) WITH (key = 'acount_id', ordered = true);
CREATE TABLE queue.key_twice (a bigint NOT NULL) WITH (key = 'a, A', ordered = true);
CREATE TABLE queue.key_null (a bigint) WITH (key = 'a', ordered = true);
CREATE TABLE queue.key_enum (a queue.tone NOT NULL) WITH (key = 'a', ordered = true);
CREATE TABLE queue.key_date (a date NOT NULL) WITH (key = 'a', ordered = true);
CREATE TABLE queue.key_array (a text[] NOT NULL) WITH (key = 'a', ordered = true);
CREATE TABLE queue.key_alone (a text NOT NULL) WITH (key = 'a', ordered = false, on_dead = 'block');
CREATE TABLE queue.no_key () WITH (key_concurrency = 1, key_rate = '1/s');
CREATE TABLE queue.no_key_to_order () WITH (ordered = true);
CREATE TABLE queue.no_unique () WITH (on_duplicate = 'skip', unique_while = 'live');
CREATE TABLE queue.replace_null (a text UNIQUE) WITH (on_duplicate = 'replace');
CREATE TABLE queue.cron_required (a text NOT NULL) WITH (cron = '@daily');
CREATE TABLE queue.zone_alone () WITH (cron = 'named', time_zone = 'UTC');
CREATE TABLE queue.paced (a text NOT NULL) WITH (key = 'a', key_rate = '1/s');
CREATE TABLE queue.paced_key ();
