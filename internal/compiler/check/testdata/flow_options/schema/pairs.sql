CREATE TYPE queue.receipt AS (id text);
CREATE TABLE queue.keyed (a text NOT NULL) WITH (key = 'a', ordered = true, key_concurrency = 2, priorities = 2);
CREATE TABLE queue.limited (a text NOT NULL) WITH (key = 'a', key_rate = '1/s', rate = '1/s', batch = 2, global_concurrency = 2);
CREATE TABLE queue.batched () WITH (result = 'receipt', batch = 2, retain = 'none');
CREATE TABLE queue.replaced (a text PRIMARY KEY) WITH (
    on_duplicate = 'replace', delivery = 'at_most_once', unique_while = 'retained', key = 'a', ordered = true,
    groups = true, result = 'receipt', retain = '1h', cron = 'named'
);
