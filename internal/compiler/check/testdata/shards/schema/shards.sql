CREATE TABLE queue.many (n bigint) WITH (shards = 257);
CREATE TABLE queue.apart (k text NOT NULL, n bigint UNIQUE) WITH (shards = 2, key = 'k', ordered = true);
CREATE TABLE queue.unhashable (at timestamptz NOT NULL, n bigint, UNIQUE (at, n)) WITH (shards = 2);
CREATE TABLE queue.wide (n bigint) WITH (shards = 2);
CREATE TABLE queue.feeder (n bigint) WITH (on_finish = 'wide');
CREATE TABLE queue.reader (n bigint) WITH (cancel_unless = 'EXISTS (SELECT FROM queue.wide)');
CREATE TABLE queue.one (n bigint) WITH (shards = 1, groups = true);
