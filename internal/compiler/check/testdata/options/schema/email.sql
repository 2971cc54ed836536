CREATE TABLE queue.send_email (recipient text) WITH (
    max_attemps  = 3,
    colour       = 'red',
    fillfactor   = 70,
    toast.autovacuum_enabled = false,
    shards       = 4,
    concurrency  = 0,
    concurrency  = 5,
    max_attempts = 2.5,
    backoff      = '1s-6h',
    timeout      = 30,
    lease        = '500ms',
    retain,
    expire_after = '99999999999999999999w'
);
CREATE TABLE queue.backwards () WITH (backoff = '1h..1s');
CREATE TABLE queue.twice () WITH (lease = '1m');
ALTER TABLE queue.twice SET (lease = '2m', timeout = '1 month');
CREATE TABLE queue.limits () WITH (
    delivery           = 'exactly_once',
    batch              = 10001,
    batch_wait         = '2h',
    rate               = '0.5/s',
    global_concurrency = 0
);
CREATE TABLE queue.no_period () WITH (rate = 20);
CREATE TABLE queue.too_fast () WITH (rate = '1001/ms');
CREATE TABLE queue.no_batch () WITH (batch_wait = '1s');
CREATE TABLE queue.expires () WITH (batch = 10, batch_wait = '1m', expire_after = '60s');
