CREATE TABLE queue.task (n bigint NOT NULL);

-- Keeps its finished messages, as River does.
CREATE TABLE queue.kept (n bigint NOT NULL) WITH (concurrency = 2000, retain = '24h');

-- The shortest wait for a dead worker that keeps the benchmark brief.
CREATE TABLE queue.brief (n bigint NOT NULL) WITH (lease = '3s');

CREATE TABLE queue.send (n bigint NOT NULL) WITH (delivery = 'at_most_once', rate = '5000/s', concurrency = 2000);

CREATE TABLE queue.move (n bigint NOT NULL) WITH (delivery = 'transactional');

CREATE TABLE queue.keyed (account bigint NOT NULL, n bigint NOT NULL) WITH (key = 'account', ordered = true, concurrency = 2000);

CREATE TABLE queue.large (n bigint NOT NULL, body text NOT NULL) WITH (concurrency = 2000);

CREATE TABLE queue.wide (n bigint NOT NULL) WITH (concurrency = 2000, shards = 8);
