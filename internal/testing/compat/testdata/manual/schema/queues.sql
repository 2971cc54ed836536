-- The queues that the manual's Go refers to.
CREATE TABLE subscribers (email text NOT NULL);
CREATE TYPE queue.price AS (cents bigint);

CREATE TABLE queue.greet (name text NOT NULL, greeting text NOT NULL DEFAULT 'Hello');
CREATE TABLE queue.send_email (campaign_id bigint NOT NULL, recipient text NOT NULL) WITH (rate = '20/s', groups = true);
CREATE TABLE queue.send_text (region text NOT NULL) WITH (key = 'region', key_rate = '20/s');
CREATE TABLE queue.quote (sku text NOT NULL) WITH (result = 'queue.price', retain = '1d');
CREATE TABLE queue.campaign_done ("group" bigint NOT NULL);
CREATE TABLE queue.post () WITH (delivery = 'transactional');
CREATE TABLE queue.feedback () WITH (batch = 10);
CREATE TABLE queue.report (account_id bigint NOT NULL DEFAULT 0) WITH (cron = 'named');
CREATE TABLE queue.deliver (endpoint_id bigint NOT NULL);
CREATE TABLE queue.charge (account_id bigint NOT NULL, cents bigint NOT NULL) WITH (shards = 16, key = 'account_id', ordered = true);
CREATE TABLE queue.email ("to" text NOT NULL);
CREATE TABLE queue.send_receipt (order_id bigint NOT NULL, email text NOT NULL);
CREATE TABLE queue.import_row (tenant_id bigint NOT NULL) WITH (key = 'tenant_id', fair = true, key_concurrency = 20);
CREATE TABLE queue.llm (model text NOT NULL) WITH (kind = 'limit', rate = '500/m', global_concurrency = 40);
CREATE TYPE queue.payment AS (charge_id text);
CREATE TYPE queue.shipment AS (tracking text);
CREATE TABLE queue.checkout (order_id bigint PRIMARY KEY) WITH (steps = 'charge queue.payment at_most_once, refund', signals = 'shipped queue.shipment');
