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

CREATE TABLE queue.fair (account bigint NOT NULL, n bigint NOT NULL) WITH (key = 'account', fair = true, concurrency = 2000);

CREATE TABLE queue.fair_ordered (account bigint NOT NULL, n bigint NOT NULL) WITH (key = 'account', fair = true, ordered = true, concurrency = 2000);

-- Each benchmark of a shared limit lifts one of its two terms.
CREATE TABLE queue.provider () WITH (kind = 'limit', rate = '1000/s', global_concurrency = 40);
CREATE TABLE queue.first (n bigint NOT NULL) WITH (limited_by = 'provider');
CREATE TABLE queue.second (n bigint NOT NULL) WITH (limited_by = 'provider');
CREATE TABLE queue.third (n bigint NOT NULL) WITH (limited_by = 'provider', delivery = 'at_most_once');

CREATE TYPE queue.count AS (n bigint);
CREATE TABLE queue.flow (n bigint NOT NULL) WITH (steps = 'add queue.count, nap timer', signals = 'go', children = 'child', concurrency = 2000);
CREATE TABLE queue.flow_kept (n bigint NOT NULL) WITH (steps = 'add queue.count', concurrency = 2000, retain = '24h');
CREATE TABLE queue.child (n bigint NOT NULL);
