SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA qgen;
CREATE SCHEMA queue;
CREATE DOMAIN queue.cents AS bigint
	CONSTRAINT cents_check CHECK ((VALUE >= 0));
CREATE TYPE queue.q_state AS ENUM (
    'queued',
    'done',
    'dead',
    'unknown',
    'cancelled'
);
CREATE TYPE queue.tone AS ENUM (
    'plain',
    'festive'
);
CREATE FUNCTION qgen.begin_migration(namespace text, version integer, checksum text, previous text) RETURNS boolean
    LANGUAGE plpgsql
    AS $_$
        DECLARE
            latest text;
        BEGIN
            -- An older snapshot would hide messages that were committed before a lock was won.
            IF current_setting('transaction_isolation') <> 'read committed' THEN
                RAISE 'qgen migrations must run in a READ COMMITTED transaction';
            END IF;
            PERFORM set_config('lock_timeout', '1min', true);
            PERFORM pg_advisory_xact_lock(1902601582, hashtext(namespace));
            IF EXISTS (SELECT FROM qgen.migrations m WHERE (m.namespace, m.version, m.checksum) = ($1, $2, $3)) THEN
                RETURN false;
            END IF;
            SELECT m.checksum INTO latest FROM qgen.migrations m WHERE m.namespace = $1 ORDER BY m.version DESC LIMIT 1;
            IF latest IS DISTINCT FROM previous THEN
                RAISE 'migration % does not follow the last one applied to namespace %', version, namespace
                    USING HINT = 'Run qgen migrate --status to see why.';
            END IF;
            INSERT INTO qgen.migrations (namespace, version, checksum) VALUES ($1, $2, $3);
            PERFORM set_config('lock_timeout', coalesce(nullif(current_setting('qgen.lock_timeout', true), ''), '1s'), true),
                set_config('row_security', 'off', true), set_config('timezone', 'UTC', true);
            RETURN true;
        END $_$;
CREATE FUNCTION qgen.join_group(namespace text, name text, id bigint) RETURNS bigint
    LANGUAGE plpgsql STRICT
    AS $_$
        BEGIN
            PERFORM FROM qgen.groups g WHERE g.id = $3 AND g.namespace = $1 AND g.name = $2 AND g.then_queue IS NULL FOR SHARE;
            IF NOT FOUND THEN
                RAISE object_not_in_prerequisite_state USING MESSAGE = format('%s.%s has no open group %s; add members before sealing it', $1, $2, $3);
            END IF;
            RETURN $3;
        END $_$;
CREATE FUNCTION qgen.lock_tables(tables text[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
        DECLARE
            -- qgen's own migrator sets this, and tries again from outside the transaction.
            once boolean := coalesce(current_setting('qgen.lock_timeout', true), '') <> '';
            ms integer;
            name text;
            deadline timestamptz;
        BEGIN
            FOR attempt IN 1..90 LOOP
                ms := CASE WHEN once THEN current_setting('qgen.lock_timeout')::integer ELSE least(50 * attempt, 1500) END;
                deadline := clock_timestamp() + ms * interval '1 ms';
                BEGIN
                    FOREACH name IN ARRAY tables LOOP
                        PERFORM set_config('lock_timeout',
                            greatest(10, 1000 * extract(epoch FROM deadline - clock_timestamp()))::integer::text, true);
                        EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', name::regclass);
                    END LOOP;
                    PERFORM set_config('lock_timeout', ms::text, true);
                    RETURN;
                EXCEPTION WHEN lock_not_available OR deadlock_detected THEN
                    IF once OR attempt = 90 THEN
                        RAISE lock_not_available USING MESSAGE = format('another transaction is using %s', name);
                    END IF;
                END;
                PERFORM pg_sleep(4 * ms / 1000.0);
            END LOOP;
        END $$;
CREATE FUNCTION queue.event_q_shard(text) RETURNS integer
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $_$SELECT ('{1,2}'::integer[])[1 + ((hashtextextended($1::text, 0) & 2147483647) % 2)::integer]$_$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE public.blocked (
    n bigint NOT NULL
);
CREATE TABLE qgen.control (
    version integer NOT NULL,
    format integer DEFAULT 1 NOT NULL
);
CREATE TABLE qgen.figures (
    namespace text NOT NULL,
    at timestamp with time zone NOT NULL,
    name text NOT NULL,
    leased bigint NOT NULL,
    wait_seconds double precision NOT NULL,
    longest_wait double precision NOT NULL,
    done bigint NOT NULL,
    retried bigint NOT NULL,
    failed bigint NOT NULL,
    receives bigint NOT NULL,
    empty_receives bigint NOT NULL,
    widest_wave bigint NOT NULL,
    lease_seconds double precision NOT NULL,
    claims bigint NOT NULL,
    claim_seconds double precision NOT NULL,
    calls bigint NOT NULL,
    handle_seconds double precision NOT NULL,
    records bigint NOT NULL,
    record_seconds double precision NOT NULL
)
WITH (fillfactor='70');
CREATE TABLE qgen.groups (
    namespace text NOT NULL,
    name text NOT NULL,
    id bigint NOT NULL,
    opened_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    then_queue text,
    then_message jsonb
);
CREATE SEQUENCE qgen.groups_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE qgen.groups_id_seq OWNED BY qgen.groups.id;
CREATE TABLE qgen.key_rates (
    namespace text NOT NULL,
    name text NOT NULL,
    key bigint NOT NULL,
    per_second double precision,
    next_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    paused_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    brake double precision DEFAULT 1 NOT NULL,
    tail_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    CONSTRAINT key_rates_per_second_check CHECK (((per_second > (0)::double precision) AND (per_second <= ('1000000'::numeric)::double precision)))
)
WITH (fillfactor='50');
CREATE TABLE qgen.migrations (
    namespace text NOT NULL,
    version integer NOT NULL,
    checksum text NOT NULL,
    applied_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL
);
CREATE TABLE qgen.queues (
    namespace text NOT NULL,
    name text NOT NULL,
    version integer NOT NULL,
    oldest_version integer NOT NULL,
    declaration jsonb NOT NULL,
    paused_at timestamp with time zone
);
CREATE TABLE qgen.rates (
    namespace text NOT NULL,
    name text NOT NULL,
    per_second double precision,
    next_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    paused_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    brake double precision DEFAULT 1 NOT NULL,
    epoch bigint DEFAULT 0 NOT NULL,
    CONSTRAINT rates_per_second_check CHECK (((per_second > (0)::double precision) AND (per_second <= ('1000000'::numeric)::double precision)))
)
WITH (fillfactor='10');
CREATE TABLE qgen.schedules (
    namespace text NOT NULL,
    name text NOT NULL,
    schedule text NOT NULL,
    cron text NOT NULL,
    time_zone text NOT NULL,
    message jsonb NOT NULL,
    next_at timestamp with time zone NOT NULL,
    version integer NOT NULL
);
CREATE TABLE qgen.slots (
    namespace text NOT NULL,
    name text NOT NULL,
    worker bigint NOT NULL,
    granted integer NOT NULL,
    wanted integer NOT NULL,
    expires_at timestamp with time zone NOT NULL
)
WITH (fillfactor='10');
CREATE TABLE qgen.workers (
    id bigint NOT NULL,
    namespace text NOT NULL,
    host text NOT NULL,
    pid integer NOT NULL,
    started_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    seen_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    notifications text NOT NULL,
    queues jsonb NOT NULL
)
WITH (fillfactor='10');
CREATE TABLE queue.ask (
    n bigint NOT NULL,
    region text NOT NULL,
    q_id bigint NOT NULL,
    q_state queue.q_state DEFAULT 'queued'::queue.q_state NOT NULL,
    q_due_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    q_enqueued_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    q_leased_until timestamp with time zone,
    q_token bigint,
    q_attempt integer DEFAULT 0 NOT NULL,
    q_lapses integer DEFAULT 0 NOT NULL,
    q_finished_at timestamp with time zone,
    q_errors jsonb,
    q_cancel boolean,
    q_key bigint GENERATED ALWAYS AS (hashtextextended(region, (0)::bigint)) STORED,
    q_stage smallint DEFAULT 0 NOT NULL,
    q_deferred boolean DEFAULT false NOT NULL,
    q_result_twice bigint
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', fillfactor='44', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE SEQUENCE queue.ask_q_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE queue.ask_q_id_seq OWNED BY queue.ask.q_id;
CREATE TABLE queue.event (
    n bigint NOT NULL,
    account text NOT NULL,
    q_id bigint NOT NULL,
    q_state queue.q_state DEFAULT 'queued'::queue.q_state NOT NULL,
    q_due_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    q_enqueued_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    q_leased_until timestamp with time zone,
    q_token bigint,
    q_attempt integer DEFAULT 0 NOT NULL,
    q_lapses integer DEFAULT 0 NOT NULL,
    q_finished_at timestamp with time zone,
    q_errors jsonb,
    q_cancel boolean,
    q_key bigint GENERATED ALWAYS AS (hashtextextended(account, (0)::bigint)) STORED,
    q_stage smallint DEFAULT 0 NOT NULL,
    q_shard integer DEFAULT '-1'::integer NOT NULL,
    CONSTRAINT "set q_shard to event_q_shard(account)" CHECK ((q_shard = ('{1,2}'::integer[])[(1 + (((hashtextextended(account, (0)::bigint) & (2147483647)::bigint) % (2)::bigint))::integer)]))
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', fillfactor='44', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE SEQUENCE queue.event_q_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE queue.event_q_id_seq OWNED BY queue.event.q_id;
CREATE TABLE queue.log (
    n bigint NOT NULL,
    final_state text NOT NULL,
    q_id bigint NOT NULL,
    q_state queue.q_state DEFAULT 'queued'::queue.q_state NOT NULL,
    q_due_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    q_enqueued_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    q_leased_until timestamp with time zone,
    q_token bigint,
    q_attempt integer DEFAULT 0 NOT NULL,
    q_lapses integer DEFAULT 0 NOT NULL,
    q_finished_at timestamp with time zone,
    q_errors jsonb,
    q_cancel boolean
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', fillfactor='44', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE SEQUENCE queue.log_q_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE queue.log_q_id_seq OWNED BY queue.log.q_id;
CREATE TABLE queue.mail (
    n bigint NOT NULL,
    note text,
    q_id bigint NOT NULL,
    q_state queue.q_state DEFAULT 'queued'::queue.q_state NOT NULL,
    q_due_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    q_enqueued_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    q_leased_until timestamp with time zone,
    q_token bigint,
    q_attempt integer DEFAULT 0 NOT NULL,
    q_lapses integer DEFAULT 0 NOT NULL,
    q_finished_at timestamp with time zone,
    q_errors jsonb,
    q_cancel boolean,
    q_claimed boolean DEFAULT false NOT NULL,
    q_priority smallint DEFAULT 1 NOT NULL,
    q_trace text,
    q_group bigint,
    CONSTRAINT q_priority CHECK (((q_priority >= 1) AND (q_priority <= 2)))
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', fillfactor='44', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE SEQUENCE queue.mail_q_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE queue.mail_q_id_seq OWNED BY queue.mail.q_id;
CREATE TABLE queue.post (
    n bigint NOT NULL,
    q_id bigint NOT NULL,
    q_state queue.q_state DEFAULT 'queued'::queue.q_state NOT NULL,
    q_due_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    q_enqueued_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    q_leased_until timestamp with time zone,
    q_token bigint,
    q_attempt integer DEFAULT 0 NOT NULL,
    q_lapses integer DEFAULT 0 NOT NULL,
    q_finished_at timestamp with time zone,
    q_errors jsonb,
    q_cancel boolean,
    q_replaced boolean DEFAULT false NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', fillfactor='44', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE SEQUENCE queue.post_q_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE queue.post_q_id_seq OWNED BY queue.post.q_id;
CREATE TABLE queue.typed (
    small smallint,
    medium integer,
    single real,
    double double precision,
    exact numeric(8,2),
    short character varying(5),
    fixed character(3),
    flag boolean,
    blob bytea,
    key uuid,
    day date,
    clock time without time zone,
    wall timestamp without time zone,
    moment timestamp with time zone,
    span interval,
    doc json,
    tree jsonb,
    host inet,
    net cidr,
    tone queue.tone DEFAULT 'plain'::queue.tone NOT NULL,
    amount queue.cents,
    words text[],
    address jsonb,
    account bigint,
    code text,
    level text,
    subnet inet,
    q_id bigint NOT NULL,
    q_state queue.q_state DEFAULT 'queued'::queue.q_state NOT NULL,
    q_due_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    q_enqueued_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    q_leased_until timestamp with time zone,
    q_token bigint,
    q_attempt integer DEFAULT 0 NOT NULL,
    q_lapses integer DEFAULT 0 NOT NULL,
    q_finished_at timestamp with time zone,
    q_errors jsonb,
    q_cancel boolean,
    q_scheduled_at timestamp with time zone
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', fillfactor='44', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE SEQUENCE queue.typed_q_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE queue.typed_q_id_seq OWNED BY queue.typed.q_id;
ALTER TABLE ONLY qgen.groups ALTER COLUMN id SET DEFAULT nextval('qgen.groups_id_seq'::regclass);
ALTER TABLE ONLY queue.ask ALTER COLUMN q_id SET DEFAULT nextval('queue.ask_q_id_seq'::regclass);
ALTER TABLE ONLY queue.event ALTER COLUMN q_id SET DEFAULT nextval('queue.event_q_id_seq'::regclass);
ALTER TABLE ONLY queue.log ALTER COLUMN q_id SET DEFAULT nextval('queue.log_q_id_seq'::regclass);
ALTER TABLE ONLY queue.mail ALTER COLUMN q_id SET DEFAULT nextval('queue.mail_q_id_seq'::regclass);
ALTER TABLE ONLY queue.post ALTER COLUMN q_id SET DEFAULT nextval('queue.post_q_id_seq'::regclass);
ALTER TABLE ONLY queue.typed ALTER COLUMN q_id SET DEFAULT nextval('queue.typed_q_id_seq'::regclass);
INSERT INTO public.blocked (n) VALUES (3);
INSERT INTO qgen.control (version, format) VALUES (1, 1);
INSERT INTO qgen.groups (namespace, name, id, opened_at, then_queue, then_message) VALUES ('queue', 'mail', 1, '2026-12-25 17:43:19.273524+00', 'log', '{"n": "100", "final_state": "group"}');
INSERT INTO qgen.key_rates (namespace, name, key, per_second, next_at, paused_until, brake, tail_at) VALUES ('queue', 'ask', 8114993451080336987, 400, '1970-01-01 00:00:00+00', '1970-01-01 00:00:00+00', 1, '1970-01-01 00:00:00+00');
INSERT INTO qgen.migrations (namespace, version, checksum, applied_at) VALUES ('queue', 1, 'e936118bb940ea76090fda909e58de89', '2026-12-25 17:43:19.239981+00');
INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration, paused_at) VALUES ('queue', 'ask', 1, 1, '{"checks": [], "result": [{"base": "bigint", "name": "q_result_twice", "type": "bigint", "nullable": true}], "columns": [{"base": "bigint", "name": "n", "type": "bigint", "nullable": false}, {"base": "text", "name": "region", "type": "text", "nullable": false}], "options": {"key": "region", "retain": "87600h", "key_rate": "500/1s", "key_concurrency": "2"}}', NULL);
INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration, paused_at) VALUES ('queue', 'event', 1, 1, '{"checks": [{"expr": "q_shard = (''{1,2}''::integer[])[1 + ((hashtextextended(account::text, 0) & 2147483647) % 2)::integer]", "name": "set q_shard to event_q_shard(account)"}], "columns": [{"base": "text", "name": "account", "type": "text", "nullable": false}, {"base": "bigint", "name": "n", "type": "bigint", "nullable": false}], "options": {"key": "account", "shards": "2", "unique": "account, n", "ordered": "true", "shard_by": "account", "unique_while": "retained"}}', NULL);
INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration, paused_at) VALUES ('queue', 'log', 1, 1, '{"checks": [], "columns": [{"base": "text", "name": "final_state", "type": "text", "nullable": false}, {"base": "bigint", "name": "n", "type": "bigint", "nullable": false}], "options": {"batch": "10", "batch_wait": "10ms"}}', NULL);
INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration, paused_at) VALUES ('queue', 'mail', 1, 1, '{"fills": [{"from": "state", "column": "final_state"}, {"from": "message", "column": "n", "source": "n"}], "checks": [{"expr": "q_priority BETWEEN 1 AND 2", "name": "q_priority"}], "columns": [{"base": "bigint", "name": "n", "type": "bigint", "nullable": false}, {"base": "text", "name": "note", "type": "text", "nullable": true}], "options": {"rate": "500/1s", "lease": "10s", "trace": "true", "groups": "true", "retain": "87600h", "backoff": "50ms..1s", "timeout": "1m", "delivery": "at_most_once", "on_finish": "log", "priorities": "2", "concurrency": "10", "max_attempts": "3", "cancel_unless": "NOT EXISTS (SELECT FROM public.blocked b WHERE b.n = mail.n)", "global_concurrency": "5"}}', NULL);
INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration, paused_at) VALUES ('queue', 'typed', 1, 1, '{"checks": [], "columns": [{"base": "bigint", "name": "account", "type": "bigint", "nullable": true}, {"base": "jsonb", "name": "address", "type": "jsonb", "nullable": true}, {"base": "bigint", "name": "amount", "type": "queue.cents", "domains": ["queue.cents"], "nullable": true, "domain_checks": ["VALUE >= 0"]}, {"base": "bytea", "name": "blob", "type": "bytea", "nullable": true}, {"base": "time", "name": "clock", "type": "time", "nullable": true}, {"base": "text", "name": "code", "type": "text", "nullable": true}, {"base": "date", "name": "day", "type": "date", "nullable": true}, {"base": "json", "name": "doc", "type": "json", "nullable": true}, {"base": "double precision", "name": "double", "type": "double precision", "nullable": true}, {"base": "numeric", "name": "exact", "type": "numeric(8, 2)", "nullable": true, "modifiers": [8, 2]}, {"base": "char", "name": "fixed", "type": "char(3)", "nullable": true, "modifiers": [3]}, {"base": "boolean", "name": "flag", "type": "boolean", "nullable": true}, {"base": "inet", "name": "host", "type": "inet", "nullable": true}, {"base": "uuid", "name": "key", "type": "uuid", "nullable": true}, {"base": "text", "name": "level", "type": "text", "nullable": true}, {"base": "integer", "name": "medium", "type": "integer", "nullable": true}, {"base": "timestamptz", "name": "moment", "type": "timestamptz", "nullable": true}, {"base": "cidr", "name": "net", "type": "cidr", "nullable": true}, {"base": "varchar", "name": "short", "type": "varchar(5)", "nullable": true, "modifiers": [5]}, {"base": "real", "name": "single", "type": "real", "nullable": true}, {"base": "smallint", "name": "small", "type": "smallint", "nullable": true}, {"base": "interval", "name": "span", "type": "interval", "nullable": true}, {"base": "inet", "name": "subnet", "type": "inet", "nullable": true}, {"base": "queue.tone", "name": "tone", "type": "queue.tone", "labels": ["plain", "festive"], "default": "''plain''", "nullable": false}, {"base": "jsonb", "name": "tree", "type": "jsonb", "nullable": true}, {"base": "timestamp", "name": "wall", "type": "timestamp", "nullable": true}, {"base": "text", "name": "words", "type": "text[]", "array": true, "nullable": true}], "options": {"cron": "0 0 1 1 *", "time_zone": "Europe/Paris", "expire_after": "87600h"}}', NULL);
INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration, paused_at) VALUES ('queue', 'post', 1, 1, '{"checks": [], "columns": [{"base": "bigint", "name": "n", "type": "bigint", "nullable": false}], "options": {"unique": "n", "delivery": "transactional", "on_duplicate": "replace"}}', '2026-12-25 17:43:19.293511+00');
INSERT INTO qgen.rates (namespace, name, per_second, next_at, paused_until, brake, epoch) VALUES ('queue', 'mail', 400, '1970-01-01 00:00:00+00', '1970-01-01 00:00:00+00', 1, 0);
INSERT INTO qgen.schedules (namespace, name, schedule, cron, time_zone, message, next_at, version) VALUES ('queue', 'typed', 'yearly', '@yearly', 'UTC', '{"day": "2031-02-03", "doc": "{\"a\":1}", "key": "01000000-0000-0000-0000-000000000000", "net": "10.0.0.0/8", "blob": "\\x0001", "code": "c", "flag": "true", "host": "::1", "span": "00:01:00", "tone": "festive", "tree": "[1]", "wall": "2031-02-03 04:05:06.000007", "clock": "01:00:00.000000", "exact": "3.50", "fixed": "xyz", "level": "WARN", "short": "abc", "small": "1", "words": "{\"a,b\"}", "amount": "5", "double": "0.2", "medium": "2", "moment": "2031-02-03 04:05:06.000007Z", "single": "0.1", "subnet": "10.1.2.3/8", "account": "7", "address": "{\"Street\":\"High\"}"}', '2020-01-01 00:00:00+00', 1);
INSERT INTO queue.ask (n, region, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_stage, q_deferred, q_result_twice) VALUES (2, 'eu', 2, 'queued', '2026-12-25 17:43:19.282399+00', '2026-12-25 17:43:19.282402+00', NULL, NULL, 0, 0, NULL, NULL, NULL, 0, false, NULL);
INSERT INTO queue.ask (n, region, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_stage, q_deferred, q_result_twice) VALUES (1, 'eu', 1, 'done', '2026-12-25 17:43:19.281967+00', '2026-12-25 17:43:19.281995+00', NULL, NULL, 0, 0, '2026-12-25 17:43:19.293853+00', NULL, NULL, 3, false, 2);
INSERT INTO queue.event (n, account, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_stage, q_shard) VALUES (2, 'a', 2, 'queued', '2026-12-25 17:43:19.281025+00', '2026-12-25 17:43:19.281025+00', NULL, NULL, 0, 0, NULL, NULL, NULL, 1, 2);
INSERT INTO queue.event (n, account, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_stage, q_shard) VALUES (4, 'b', 4, 'queued', '2026-12-25 17:43:19.281051+00', '2026-12-25 17:43:19.281051+00', NULL, NULL, 0, 0, NULL, NULL, NULL, 1, 1);
INSERT INTO queue.event (n, account, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_stage, q_shard) VALUES (1, 'a', 1, 'dead', '2026-12-25 17:43:19.280684+00', '2026-12-25 17:43:19.280684+00', NULL, NULL, 0, 0, '2026-12-25 17:43:19.293853+00', NULL, NULL, 2, 2);
INSERT INTO queue.event (n, account, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_stage, q_shard) VALUES (3, 'b', 3, 'queued', '2026-12-25 17:43:19.281042+00', '2026-12-25 17:43:19.281042+00', '2026-12-25 17:43:19.293853+00', 1, 1, 0, NULL, NULL, NULL, 2, 1);
INSERT INTO queue.mail (n, note, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_claimed, q_priority, q_trace, q_group) VALUES (3, NULL, 3, 'queued', '2026-12-25 17:43:19.276531+00', '2026-12-25 17:43:19.276532+00', NULL, NULL, 0, 0, NULL, NULL, NULL, false, 2, NULL, 1);
INSERT INTO queue.mail (n, note, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_claimed, q_priority, q_trace, q_group) VALUES (4, NULL, 4, 'queued', '2200-01-01 00:00:00+00', '2026-12-25 17:43:19.278806+00', NULL, NULL, 0, 0, NULL, NULL, NULL, false, 1, NULL, NULL);
INSERT INTO queue.mail (n, note, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_claimed, q_priority, q_trace, q_group) VALUES (1, 'first', 1, 'queued', '2026-12-25 17:43:19.275992+00', '2026-12-25 17:43:19.276033+00', NULL, NULL, 1, 0, NULL, '[{"at": "2026-12-25T17:43:19.293853+00:00", "error": "no", "attempt": 1}]', NULL, false, 2, NULL, 1);
INSERT INTO queue.mail (n, note, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_claimed, q_priority, q_trace, q_group) VALUES (2, NULL, 2, 'queued', '2026-12-25 17:43:19.276516+00', '2026-12-25 17:43:19.27652+00', '2026-12-25 17:43:19.293853+00', 1, 0, 0, NULL, NULL, NULL, false, 2, NULL, 1);
INSERT INTO queue.mail (n, note, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_claimed, q_priority, q_trace, q_group) VALUES (5, NULL, 5, 'queued', '2026-12-25 17:43:19.279196+00', '2026-12-25 17:43:19.279199+00', '2026-12-25 17:43:19.293853+00', 1, 1, 0, NULL, '[{"at": "2026-12-25T17:43:19.293853+00:00", "error": "no", "attempt": 1}]', NULL, true, 1, NULL, NULL);
INSERT INTO queue.mail (n, note, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_claimed, q_priority, q_trace, q_group) VALUES (6, NULL, 6, 'done', '2026-12-25 17:43:19.279226+00', '2026-12-25 17:43:19.279227+00', NULL, NULL, 1, 0, '2026-12-25 17:43:19.293853+00', '[{"at": "2026-12-25T17:43:19.293853+00:00", "error": "no", "attempt": 1}]', NULL, false, 1, NULL, NULL);
INSERT INTO queue.mail (n, note, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_claimed, q_priority, q_trace, q_group) VALUES (7, NULL, 7, 'dead', '2026-12-25 17:43:19.279233+00', '2026-12-25 17:43:19.279233+00', NULL, NULL, 1, 0, '2026-12-25 17:43:19.293853+00', '[{"at": "2026-12-25T17:43:19.293853+00:00", "error": "no", "attempt": 1}]', NULL, false, 1, NULL, NULL);
INSERT INTO queue.mail (n, note, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_claimed, q_priority, q_trace, q_group) VALUES (8, NULL, 8, 'unknown', '2026-12-25 17:43:19.279237+00', '2026-12-25 17:43:19.279237+00', NULL, NULL, 1, 0, '2026-12-25 17:43:19.293853+00', '[{"at": "2026-12-25T17:43:19.293853+00:00", "error": "no", "attempt": 1}]', NULL, false, 1, NULL, NULL);
INSERT INTO queue.mail (n, note, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_claimed, q_priority, q_trace, q_group) VALUES (9, NULL, 9, 'cancelled', '2026-12-25 17:43:19.279241+00', '2026-12-25 17:43:19.279241+00', NULL, NULL, 1, 0, '2026-12-25 17:43:19.293853+00', '[{"at": "2026-12-25T17:43:19.293853+00:00", "error": "no", "attempt": 1}]', NULL, false, 1, NULL, NULL);
INSERT INTO queue.post (n, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_replaced) VALUES (11, 2, 'queued', '2026-12-25 17:43:19.283615+00', '2026-12-25 17:43:19.283621+00', NULL, NULL, 0, 0, NULL, NULL, NULL, false);
INSERT INTO queue.typed (small, medium, single, double, exact, short, fixed, flag, blob, key, day, clock, wall, moment, span, doc, tree, host, net, tone, amount, words, address, account, code, level, subnet, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_scheduled_at) VALUES (1, 2, 0.1, 0.2, 3.50, 'abc', 'xyz', true, '\x0001', '01000000-0000-0000-0000-000000000000', '2031-02-03', '01:00:00', '2031-02-03 04:05:06.000007', '2031-02-03 04:05:06.000007+00', '00:01:00', '{"a":1}', '[1]', '::1', '10.0.0.0/8', 'festive', 5, '{"a,b"}', '{"Street": "High"}', 7, 'c', 'WARN', '10.1.2.3/8', 1, 'queued', '2026-12-25 17:43:19.285532+00', '2026-12-25 17:43:19.285532+00', NULL, NULL, 0, 0, NULL, NULL, NULL, NULL);
SELECT pg_catalog.setval('qgen.groups_id_seq', 1, true);
SELECT pg_catalog.setval('queue.ask_q_id_seq', 2, true);
SELECT pg_catalog.setval('queue.event_q_id_seq', 4, true);
SELECT pg_catalog.setval('queue.log_q_id_seq', 1, true);
SELECT pg_catalog.setval('queue.mail_q_id_seq', 9, true);
SELECT pg_catalog.setval('queue.post_q_id_seq', 2, true);
SELECT pg_catalog.setval('queue.typed_q_id_seq', 2, true);
ALTER TABLE ONLY public.blocked
    ADD CONSTRAINT blocked_pkey PRIMARY KEY (n);
ALTER TABLE ONLY qgen.control
    ADD CONSTRAINT control_pkey PRIMARY KEY (version);
ALTER TABLE ONLY qgen.figures
    ADD CONSTRAINT figures_pkey PRIMARY KEY (namespace, at, name);
ALTER TABLE ONLY qgen.groups
    ADD CONSTRAINT groups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY qgen.key_rates
    ADD CONSTRAINT key_rates_pkey PRIMARY KEY (namespace, name, key);
ALTER TABLE ONLY qgen.migrations
    ADD CONSTRAINT migrations_pkey PRIMARY KEY (namespace, version);
ALTER TABLE ONLY qgen.queues
    ADD CONSTRAINT queues_pkey PRIMARY KEY (namespace, name);
ALTER TABLE ONLY qgen.rates
    ADD CONSTRAINT rates_pkey PRIMARY KEY (namespace, name);
ALTER TABLE ONLY qgen.schedules
    ADD CONSTRAINT schedules_pkey PRIMARY KEY (namespace, name, schedule);
ALTER TABLE ONLY qgen.slots
    ADD CONSTRAINT slots_pkey PRIMARY KEY (namespace, name, worker);
ALTER TABLE ONLY qgen.workers
    ADD CONSTRAINT workers_pkey PRIMARY KEY (id);
ALTER TABLE ONLY queue.ask
    ADD CONSTRAINT ask_q_pkey PRIMARY KEY (q_id);
ALTER TABLE ONLY queue.event
    ADD CONSTRAINT event_q_pkey PRIMARY KEY (q_id, q_shard);
ALTER TABLE ONLY queue.log
    ADD CONSTRAINT log_q_pkey PRIMARY KEY (q_id);
ALTER TABLE ONLY queue.mail
    ADD CONSTRAINT mail_q_pkey PRIMARY KEY (q_id);
ALTER TABLE ONLY queue.post
    ADD CONSTRAINT post_q_pkey PRIMARY KEY (q_id);
ALTER TABLE ONLY queue.typed
    ADD CONSTRAINT typed_q_pkey PRIMARY KEY (q_id);
CREATE INDEX groups_sealed ON qgen.groups USING btree (namespace, name, id) WHERE (then_queue IS NOT NULL);
CREATE INDEX schedules_next ON qgen.schedules USING btree (namespace, name, next_at);
CREATE INDEX ask_q_done ON queue.ask USING btree (q_finished_at) WHERE (q_state = 'done'::queue.q_state);
CREATE INDEX ask_q_due ON queue.ask USING btree (q_due_at, q_id) WHERE ((q_state = 'queued'::queue.q_state) AND (q_stage <> 1));
CREATE INDEX ask_q_failed ON queue.ask USING btree (q_state, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]));
CREATE INDEX ask_q_key ON queue.ask USING btree (q_stage, q_key, ((q_id + 0))) WHERE (q_stage < 3);
CREATE INDEX event_q_due ON queue.event USING btree (q_shard, q_due_at, q_id) WHERE ((q_state = 'queued'::queue.q_state) AND (q_stage <> 1));
CREATE INDEX event_q_failed ON queue.event USING btree (q_state, q_shard, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]));
CREATE INDEX event_q_key ON queue.event USING btree (q_stage, q_shard, q_key, ((q_id + 0))) WHERE (q_stage < 3);
CREATE UNIQUE INDEX event_q_unique ON queue.event USING btree (account, n, q_shard);
CREATE INDEX log_q_due ON queue.log USING btree (q_due_at, q_id) WHERE (q_state = 'queued'::queue.q_state);
CREATE INDEX log_q_failed ON queue.log USING btree (q_state, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]));
CREATE INDEX mail_q_done ON queue.mail USING btree (q_finished_at) WHERE (q_state = 'done'::queue.q_state);
CREATE INDEX mail_q_due ON queue.mail USING btree (q_priority, q_due_at, q_id) WHERE (q_state = 'queued'::queue.q_state);
CREATE INDEX mail_q_failed ON queue.mail USING btree (q_state, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]));
CREATE INDEX mail_q_group ON queue.mail USING btree (q_group, q_finished_at, ((q_id + 0))) WHERE (q_group IS NOT NULL);
CREATE INDEX post_q_due ON queue.post USING btree (q_due_at, q_id) WHERE (q_state = 'queued'::queue.q_state);
CREATE INDEX post_q_failed ON queue.post USING btree (q_state, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]));
CREATE UNIQUE INDEX post_q_unique ON queue.post USING btree (n) WHERE (q_state = ANY (ARRAY['queued'::queue.q_state, 'unknown'::queue.q_state]));
CREATE INDEX typed_q_due ON queue.typed USING btree (q_due_at, q_id) WHERE (q_state = 'queued'::queue.q_state);
CREATE INDEX typed_q_failed ON queue.typed USING btree (q_state, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]));
