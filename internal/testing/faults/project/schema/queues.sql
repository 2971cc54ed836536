-- The queues of the fault run. A handler takes ms milliseconds.

CREATE TABLE queue.plain (n bigint NOT NULL, ms integer NOT NULL)
WITH (lease = '3s', backoff = '50ms..200ms', max_attempts = 100, concurrency = 200);

CREATE TABLE queue.bulk (n bigint NOT NULL, ms integer NOT NULL)
WITH (lease = '3s', backoff = '50ms..200ms', max_attempts = 100, batch = 20, priorities = 2, concurrency = 20);

CREATE TABLE queue.mail (n bigint NOT NULL, ms integer NOT NULL, pad text)
WITH (on_finish = 'log', lease = '3s', delivery = 'at_most_once', rate = '200/s', cancel_unless = 'n % 499 <> 0');

CREATE TABLE queue.ledger (n bigint NOT NULL, ms integer NOT NULL, pad text)
WITH (on_finish = 'log', lease = '3s', backoff = '50ms..200ms', max_attempts = 100, delivery = 'transactional', concurrency = 8);

CREATE TABLE queue.serial (k integer NOT NULL, n bigint NOT NULL, ms integer NOT NULL)
WITH (lease = '3s', backoff = '50ms..200ms', max_attempts = 100, key = 'k', ordered = true);

CREATE TABLE queue.shared (k integer NOT NULL, n bigint NOT NULL, ms integer NOT NULL)
WITH (lease = '3s', backoff = '50ms..200ms', max_attempts = 100, key = 'k', key_concurrency = 2, global_concurrency = 6, shards = 3);

CREATE TABLE queue.quota (k integer NOT NULL, n bigint NOT NULL, ms integer NOT NULL, pad text)
WITH (on_finish = 'log', lease = '3s', backoff = '50ms..200ms', max_attempts = 100, key = 'k', key_rate = '40/s');

CREATE TABLE queue.single (n bigint NOT NULL UNIQUE, ms integer NOT NULL)
WITH (lease = '3s', backoff = '50ms..200ms', max_attempts = 100, retain = '1m', unique_while = 'retained');

CREATE TABLE queue.member (k integer NOT NULL, n bigint NOT NULL, ms integer NOT NULL)
WITH (lease = '3s', backoff = '50ms..200ms', max_attempts = 100, groups = true);

-- Gets one message for each group of members.
CREATE TABLE queue.fired (n bigint NOT NULL, ms integer NOT NULL)
WITH (lease = '3s', backoff = '50ms..200ms', max_attempts = 100);

-- Refuses the follow-up of a message whose pad is too long for an index.
CREATE TABLE queue.log (pad text UNIQUE, final_state text NOT NULL) WITH (lease = '3s');
