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
CREATE TYPE queue.q_state AS ENUM (
    'queued',
    'done',
    'dead',
    'unknown',
    'cancelled'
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
CREATE FUNCTION qgen.count_members(namespace text, name text, id bigint, members bigint, pruned bigint) RETURNS boolean
    LANGUAGE plpgsql STRICT SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET enable_seqscan TO 'off'
    AS $_$
        DECLARE
            added uuid;
        BEGIN
            INSERT INTO qgen.group_sizes AS s (group_id, members, pruned)
            SELECT $3, $4, $5
            WHERE EXISTS (SELECT FROM qgen.groups g WHERE (g.namespace, g.name, g.id) = ($1, $2, $3))
                OR EXISTS (SELECT FROM qgen.completed_groups c WHERE (c.namespace, c.name, c.id) = ($1, $2, $3))
            RETURNING s.id INTO added;
            -- One call in 256 tidies, so that rows go faster than they come however large the groups are.
            IF get_byte(uuid_send(added), 0) = 0 THEN
                PERFORM qgen.tidy_groups();
            END IF;
            RETURN added IS NOT NULL;
        END $_$;
CREATE FUNCTION qgen.group_size(namespace text, name text, id bigint) RETURNS TABLE(members bigint, pruned bigint, sealed boolean, completed boolean)
    LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $_$
        BEGIN
            RETURN QUERY SELECT (g.members + s.members)::bigint, (g.pruned + s.pruned)::bigint, g.sealed, g.completed
            FROM (
                SELECT 0 AS members, 0 AS pruned, g.then_queue IS NOT NULL AS sealed, false AS completed
                FROM qgen.groups g WHERE (g.namespace, g.name, g.id) = ($1, $2, $3)
                UNION ALL
                SELECT c.members, c.pruned, true, true FROM qgen.completed_groups c WHERE (c.namespace, c.name, c.id) = ($1, $2, $3)
                LIMIT 1
            ) g, (
                SELECT coalesce(sum(s.members), 0) AS members, coalesce(sum(s.pruned), 0) AS pruned FROM qgen.group_sizes s WHERE s.group_id = $3
            ) s;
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
CREATE FUNCTION qgen.keep_group() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
        BEGIN
            INSERT INTO qgen.completed_groups (namespace, name, id) VALUES (OLD.namespace, OLD.name, OLD.id) ON CONFLICT DO NOTHING;
            PERFORM qgen.tidy_groups();
            RETURN NULL;
        END $$;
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
CREATE FUNCTION qgen.pruned_members(namespace text, name text, id bigint) RETURNS bigint
    LANGUAGE plpgsql STABLE STRICT
    AS $_$
        BEGIN
            RETURN coalesce((SELECT s.pruned FROM qgen.group_size($1, $2, $3) s), 0);
        END $_$;
CREATE FUNCTION qgen.tidy_groups() RETURNS void
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET jit TO 'off'
    AS $$
        DECLARE
            most constant integer := 1000;
            chosen bigint;
        BEGIN
            -- At a stricter level, a row that another transaction has tidied would fail this one.
            IF current_setting('transaction_isolation') <> 'read committed' THEN
                RETURN;
            END IF;
            SELECT c.id INTO chosen FROM qgen.completed_groups c WHERE NOT c.folded ORDER BY c.completed_at DESC LIMIT 1 FOR UPDATE SKIP LOCKED;
            WITH taken AS (
                DELETE FROM qgen.group_sizes
                WHERE ctid = ANY (ARRAY(SELECT s.ctid FROM qgen.group_sizes s WHERE s.group_id = chosen LIMIT most))
                RETURNING members, pruned
            )
            UPDATE qgen.completed_groups c SET members = c.members + t.members, pruned = c.pruned + t.pruned, folded = t.count < most
            FROM (SELECT coalesce(sum(members), 0) AS members, coalesce(sum(pruned), 0) AS pruned, count(*) FROM taken) t
            WHERE c.id = chosen;
            FOR chosen IN
                SELECT c.id FROM qgen.completed_groups c WHERE c.folded AND c.completed_at < now() - interval '168 hours'
                ORDER BY c.completed_at LIMIT 10 FOR UPDATE SKIP LOCKED
            LOOP
                DELETE FROM qgen.completed_groups c WHERE c.id = chosen;
                DELETE FROM qgen.group_sizes s WHERE s.group_id = chosen;
            END LOOP;
        END $$;
CREATE FUNCTION queue.digest_q_enqueue(n bigint DEFAULT NULL::bigint, q_delay interval DEFAULT NULL::interval, q_not_before timestamp with time zone DEFAULT NULL::timestamp with time zone, q_notify boolean DEFAULT true) RETURNS TABLE(q_id bigint, q_duplicate boolean)
    LANGUAGE plpgsql ROWS 1
    SET plan_cache_mode TO 'force_custom_plan'
    AS $_$
    #variable_conflict use_column
    <<q_input>>
    DECLARE
        q_column_1 bigint := $1::bigint;
        q_delay interval := greatest($2, '0');
        q_not_before text := to_json($3) #>> '{}';
        q_notify boolean := $4 IS NOT FALSE;
        q_bytes integer := octet_length(concat(q_input.q_column_1));
        q_shard integer := ('{1,2}'::integer[])[1 + ((hashtextextended(q_input.q_column_1::text, 0) & 2147483647) % 2)::integer];
        q_drawn bigint;
        q_now timestamptz;
    BEGIN
        IF q_input.q_bytes > 16777216 THEN
            RAISE 'qgen: enqueue digest: the content takes % bytes, and the limit is 16777216; store it elsewhere and send its key', q_input.q_bytes
                USING ERRCODE = 'program_limit_exceeded';
        END IF;
        IF q_input.q_not_before = 'infinity' THEN
            RAISE 'qgen: enqueue digest: a message that is due at infinity would never run; give q_not_before a time' USING ERRCODE = 'invalid_parameter_value';
        END IF;
        FOR q_round IN 1..5 LOOP
            q_drawn := nextval('queue.digest_q_id_seq');
            INSERT INTO queue.digest (q_id, n, q_due_at, q_shard)
            SELECT q_input.q_drawn, q_input.q_column_1, greatest(clock_timestamp() + q_input.q_delay::interval, q_input.q_not_before::varchar::timestamptz), q_input.q_shard
            ON CONFLICT (n, q_shard, q_period) WHERE q_period > '-infinity' DO NOTHING;
            -- Citus counts a row that a twin kept out, and RETURNING INTO then fails.
            SELECT m.q_id INTO q_id FROM queue.digest AS m WHERE m.q_shard = q_input.q_shard AND m.q_id = q_input.q_drawn;
            EXIT WHEN q_id IS NOT NULL;
            q_now := clock_timestamp();
            SELECT m.q_id INTO q_id FROM queue.digest AS m
            WHERE m.q_shard = q_input.q_shard AND m.n = q_input.q_column_1 AND m.q_period = date_bin('87600h'::interval, q_input.q_now, '2001-01-01 00:00:00+00'::timestamptz) AND m.q_period > '-infinity' AND m.q_shard = ANY ('{1,2}'::integer[]);
            EXIT WHEN q_id IS NOT NULL;
        END LOOP;
        q_duplicate := q_id IS DISTINCT FROM q_input.q_drawn;
        IF q_input.q_notify AND NOT q_duplicate THEN
            PERFORM pg_notify('qgen_queue', format(E'digest %s\u000ashard', q_input.q_shard));
        END IF;
        RETURN NEXT;
    END
    $_$;
CREATE FUNCTION queue.digest_q_shard(bigint) RETURNS integer
    LANGUAGE sql IMMUTABLE PARALLEL SAFE
    AS $_$SELECT ('{1,2}'::integer[])[1 + ((hashtextextended($1::text, 0) & 2147483647) % 2)::integer]$_$;
CREATE FUNCTION queue.kid_q_deleted() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
    BEGIN
        WITH q_ends AS MATERIALIZED (
            SELECT CASE WHEN m.q_token IS NULL THEN 'cancelled' ELSE 'done' END AS q_state, CASE WHEN m.q_token IS NULL THEN 'it was purged' END AS q_error, NULL::json AS q_value,
                (SELECT c.ctid FROM queue.saga_q_spawn AS c WHERE c.q_child = m.q_id AND c.q_name = 'kid' AND c.q_state IS NULL) AS q_ctid
            FROM q_rows AS m WHERE m.q_state = 'queued'
        ), q_written AS (
            UPDATE queue.saga_q_spawn AS c SET q_state = e.q_state, q_error = e.q_error, q_value = e.q_value
            FROM q_ends AS e WHERE c.ctid = e.q_ctid
            RETURNING c.q_child, c.q_run, c.q_name, c.q_key
        )
        INSERT INTO queue.saga_q_wakes (q_child, q_run, q_name, q_key)
        SELECT min(w.q_child), w.q_run, w.q_name, w.q_key FROM q_written AS w GROUP BY w.q_run, w.q_name, w.q_key
        ON CONFLICT DO NOTHING;
        RETURN NULL;
    END
    $$;
CREATE FUNCTION queue.kid_q_emptied() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
    BEGIN
        WITH q_written AS (
            UPDATE queue.saga_q_spawn AS c SET q_state = 'cancelled', q_error = 'it was purged' WHERE c.q_name = 'kid' AND c.q_state IS NULL
            RETURNING c.q_child, c.q_run, c.q_name, c.q_key
        )
        INSERT INTO queue.saga_q_wakes (q_child, q_run, q_name, q_key)
        SELECT min(w.q_child), w.q_run, w.q_name, w.q_key FROM q_written AS w GROUP BY w.q_run, w.q_name, w.q_key
        ON CONFLICT DO NOTHING;
        RETURN NULL;
    END
    $$;
CREATE FUNCTION queue.kid_q_ended() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
    BEGIN
        WITH q_ends AS MATERIALIZED (
            SELECT m.q_state::text AS q_state, CASE WHEN m.q_state <> 'done' THEN m.q_errors -> -1 ->> 'error' END AS q_error, (SELECT json_object_agg(f.q_field, f.q_text) FROM (VALUES ('cents', m.q_result_cents::varchar)) AS f (q_field, q_text) WHERE m.q_state = 'done') AS q_value,
                (SELECT c.ctid FROM queue.saga_q_spawn AS c WHERE c.q_child = m.q_id AND c.q_name = 'kid' AND c.q_state IS NULL) AS q_ctid
            FROM q_rows AS m WHERE m.q_state <> 'queued'
        ), q_written AS (
            UPDATE queue.saga_q_spawn AS c SET q_state = e.q_state, q_error = e.q_error, q_value = e.q_value
            FROM q_ends AS e WHERE c.ctid = e.q_ctid
            RETURNING c.q_child, c.q_run, c.q_name, c.q_key
        )
        INSERT INTO queue.saga_q_wakes (q_child, q_run, q_name, q_key)
        SELECT min(w.q_child), w.q_run, w.q_name, w.q_key FROM q_written AS w GROUP BY w.q_run, w.q_name, w.q_key
        ON CONFLICT DO NOTHING;
        RETURN NULL;
    END
    $$;
CREATE FUNCTION queue.latest_q_enqueue(n bigint DEFAULT NULL::bigint, note text DEFAULT NULL::text, q_delay interval DEFAULT NULL::interval, q_not_before timestamp with time zone DEFAULT NULL::timestamp with time zone, q_notify boolean DEFAULT true) RETURNS TABLE(q_id bigint, q_duplicate boolean)
    LANGUAGE plpgsql ROWS 1
    AS $_$
    #variable_conflict use_column
    <<q_input>>
    DECLARE
        q_column_1 bigint := $1::bigint;
        q_column_2 text := $2::text;
        q_delay interval := greatest($3, '0');
        q_not_before text := to_json($4) #>> '{}';
        q_notify boolean := $5 IS NOT FALSE;
        q_bytes integer := octet_length(concat(q_input.q_column_1, q_input.q_column_2));
        q_drawn bigint;
        q_now timestamptz;
    BEGIN
        IF q_input.q_bytes > 16777216 THEN
            RAISE 'qgen: enqueue latest: the content takes % bytes, and the limit is 16777216; store it elsewhere and send its key', q_input.q_bytes
                USING ERRCODE = 'program_limit_exceeded';
        END IF;
        IF q_input.q_not_before = 'infinity' THEN
            RAISE 'qgen: enqueue latest: a message that is due at infinity would never run; give q_not_before a time' USING ERRCODE = 'invalid_parameter_value';
        END IF;
        BEGIN
            q_drawn := nextval('queue.latest_q_id_seq');
            INSERT INTO queue.latest (q_id, n, note, q_due_at)
            SELECT q_input.q_drawn, q_input.q_column_1, q_input.q_column_2, greatest(clock_timestamp() + q_input.q_delay::interval, q_input.q_not_before::varchar::timestamptz)
            ON CONFLICT (n) WHERE q_state IN ('queued', 'unknown')
        DO UPDATE SET n = excluded.n, note = excluded.note, q_due_at = excluded.q_due_at,
            q_enqueued_at = excluded.q_enqueued_at, q_attempt = 0, q_lapses = 0, q_errors = NULL, q_cancel = NULL, q_replaced = true
            RETURNING q_id INTO q_id;
        END;
        IF q_id IS NULL THEN
            RAISE 'qgen: enqueue latest: the table did not take the message; remove the trigger or rule that drops it';
        END IF;
        q_duplicate := q_id IS DISTINCT FROM q_input.q_drawn;
        IF q_input.q_notify THEN
            PERFORM pg_notify('qgen_queue', 'latest');
        END IF;
        RETURN NEXT;
    END
    $_$;
CREATE FUNCTION queue.mail_q_count() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pg_temp'
    AS $$
    DECLARE
        q_joined record;
    BEGIN
        FOR q_joined IN SELECT m.q_group, count(*) AS q_count FROM q_added AS m WHERE m.q_group IS NOT NULL GROUP BY m.q_group LOOP
            PERFORM qgen.count_members(TG_TABLE_SCHEMA, TG_TABLE_NAME, q_joined.q_group, q_joined.q_count, 0);
        END LOOP;
        RETURN NULL;
    END
    $$;
CREATE FUNCTION queue.saga_q_cancel() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
    BEGIN
        INSERT INTO queue.saga_q_wakes (q_child, q_run, q_name, q_key) VALUES (NEW.q_id, NEW.q_id, '', '')
        ON CONFLICT (q_child, q_name) DO UPDATE SET q_key = ''; -- the write keeps a worker from deleting it just now
        RETURN NULL;
    END
    $$;
CREATE FUNCTION queue.saga_q_empty() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
    BEGIN
        TRUNCATE queue.saga_q_steps, queue.saga_q_spawn, queue.saga_q_wakes;
        RETURN NULL;
    END
    $$;
CREATE FUNCTION queue.saga_q_forget() RETURNS trigger
    LANGUAGE plpgsql
    SET enable_seqscan TO 'off'
    SET jit TO 'off'
    AS $$
    BEGIN
        DELETE FROM queue.saga_q_steps AS s WHERE s.q_run = ANY (ARRAY(SELECT m.q_id FROM q_rows AS m));
        DELETE FROM queue.saga_q_spawn AS c WHERE c.q_run = ANY (ARRAY(
            SELECT m.q_id FROM q_rows AS m WHERE (SELECT w.q_run FROM queue.saga_q_wakes AS w WHERE w.q_child = m.q_id AND w.q_name = '') IS NULL));
        RETURN NULL;
    END
    $$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE qgen.backlog (
    namespace text NOT NULL,
    at timestamp with time zone NOT NULL,
    until timestamp with time zone NOT NULL,
    total jsonb,
    queues jsonb
);
CREATE TABLE qgen.buckets (
    namespace text NOT NULL,
    name text NOT NULL,
    key bigint NOT NULL,
    state jsonb NOT NULL,
    idle_at timestamp with time zone NOT NULL
)
WITH (fillfactor='30');
CREATE TABLE qgen.completed_groups (
    namespace text NOT NULL,
    name text NOT NULL,
    id bigint NOT NULL,
    completed_at timestamp with time zone DEFAULT clock_timestamp() NOT NULL,
    members bigint DEFAULT 0 NOT NULL,
    pruned bigint DEFAULT 0 NOT NULL,
    folded boolean DEFAULT false NOT NULL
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
CREATE TABLE qgen.group_sizes (
    group_id bigint NOT NULL,
    id uuid DEFAULT gen_random_uuid() NOT NULL,
    members bigint NOT NULL,
    pruned bigint NOT NULL
);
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
CREATE TABLE qgen.keys (
    namespace text NOT NULL,
    name text NOT NULL,
    key bigint NOT NULL,
    revision bigint NOT NULL,
    label jsonb,
    weight integer,
    concurrency integer,
    paused_at timestamp with time zone,
    rate_count bigint,
    rate_seconds double precision,
    CONSTRAINT keys_concurrency_check CHECK ((concurrency > 0)),
    CONSTRAINT keys_rate_count_check CHECK ((rate_count > 0)),
    CONSTRAINT keys_rate_seconds_check CHECK ((rate_seconds > (0)::double precision)),
    CONSTRAINT keys_weight_check CHECK ((weight > 0))
);
CREATE TABLE qgen.limits (
    namespace text NOT NULL,
    name text NOT NULL,
    columns jsonb NOT NULL,
    declared_count bigint,
    declared_seconds double precision,
    declared_concurrency integer,
    rate_count bigint,
    rate_seconds double precision,
    concurrency integer,
    CONSTRAINT limits_concurrency_check CHECK ((concurrency > 0)),
    CONSTRAINT limits_rate_count_check CHECK ((rate_count > 0)),
    CONSTRAINT limits_rate_seconds_check CHECK ((rate_seconds > (0)::double precision))
);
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
    paused_at timestamp with time zone,
    concurrency integer,
    global_concurrency integer,
    CONSTRAINT queues_concurrency_check CHECK ((concurrency > 0)),
    CONSTRAINT queues_global_concurrency_check CHECK ((global_concurrency > 0))
);
CREATE TABLE qgen.rates (
    namespace text NOT NULL,
    name text NOT NULL,
    per_second double precision,
    next_at timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    paused_until timestamp with time zone DEFAULT '1970-01-01 00:00:00+00'::timestamp with time zone NOT NULL,
    brake double precision DEFAULT 1 NOT NULL,
    epoch bigint DEFAULT 0 NOT NULL,
    period_seconds double precision,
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
    version integer NOT NULL,
    missed integer DEFAULT 0 NOT NULL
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
CREATE TABLE queue.alert (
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
    q_cancel boolean,
    q_metadata jsonb
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', fillfactor='44', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE SEQUENCE queue.alert_q_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE queue.alert_q_id_seq OWNED BY queue.alert.q_id;
CREATE TABLE queue.digest (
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
    q_period timestamp with time zone DEFAULT date_bin('87600:00:00'::interval, clock_timestamp(), '2001-01-01 00:00:00+00'::timestamp with time zone) NOT NULL,
    q_shard integer DEFAULT '-1'::integer NOT NULL,
    CONSTRAINT "set q_shard to digest_q_shard(n)" CHECK ((q_shard = ('{1,2}'::integer[])[(1 + (((hashtextextended((n)::text, (0)::bigint) & (2147483647)::bigint) % (2)::bigint))::integer)]))
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', fillfactor='44', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE SEQUENCE queue.digest_q_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE queue.digest_q_id_seq OWNED BY queue.digest.q_id;
CREATE TABLE queue.kid (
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
    q_result_cents bigint
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', fillfactor='44', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE SEQUENCE queue.kid_q_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE queue.kid_q_id_seq OWNED BY queue.kid.q_id;
CREATE TABLE queue.latest (
    n bigint NOT NULL,
    note text NOT NULL,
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
CREATE SEQUENCE queue.latest_q_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE queue.latest_q_id_seq OWNED BY queue.latest.q_id;
CREATE TABLE queue.mail (
    n bigint NOT NULL,
    card text,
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
    q_metadata jsonb,
    q_group bigint
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', fillfactor='44', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE SEQUENCE queue.mail_q_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE queue.mail_q_id_seq OWNED BY queue.mail.q_id;
CREATE TABLE queue.saga (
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
    q_checkpoint json,
    q_saves bigint,
    q_awaits text,
    q_woken boolean
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', fillfactor='44', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE SEQUENCE queue.saga_q_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE queue.saga_q_id_seq OWNED BY queue.saga.q_id;
CREATE TABLE queue.saga_q_spawn (
    q_child bigint NOT NULL,
    q_run bigint NOT NULL,
    q_name text NOT NULL,
    q_key text NOT NULL,
    q_state text,
    q_error text,
    q_value json
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', fillfactor='45', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE TABLE queue.saga_q_steps (
    q_run bigint NOT NULL,
    q_nth integer DEFAULT 0 NOT NULL,
    q_order integer,
    q_began_at timestamp with time zone NOT NULL,
    q_ended_at timestamp with time zone,
    q_until timestamp with time zone,
    q_took integer,
    q_name text NOT NULL,
    q_key text DEFAULT ''::text NOT NULL,
    q_state text NOT NULL,
    q_value json
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE TABLE queue.saga_q_wakes (
    q_child bigint NOT NULL,
    q_run bigint NOT NULL,
    q_name text NOT NULL,
    q_key text NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE TABLE queue.tick (
    name text DEFAULT 'declared'::text NOT NULL,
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
CREATE SEQUENCE queue.tick_q_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE queue.tick_q_id_seq OWNED BY queue.tick.q_id;
CREATE TABLE queue.turn (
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
    q_key bigint GENERATED ALWAYS AS (hashtextextended((n)::text, (0)::bigint)) STORED,
    q_stage smallint DEFAULT 0 NOT NULL,
    q_deferred boolean DEFAULT false NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.01', autovacuum_vacuum_threshold='1000', fillfactor='44', vacuum_index_cleanup='on', vacuum_truncate=off);
CREATE SEQUENCE queue.turn_q_id_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
ALTER SEQUENCE queue.turn_q_id_seq OWNED BY queue.turn.q_id;
ALTER TABLE ONLY qgen.groups ALTER COLUMN id SET DEFAULT nextval('qgen.groups_id_seq'::regclass);
ALTER TABLE ONLY queue.alert ALTER COLUMN q_id SET DEFAULT nextval('queue.alert_q_id_seq'::regclass);
ALTER TABLE ONLY queue.digest ALTER COLUMN q_id SET DEFAULT nextval('queue.digest_q_id_seq'::regclass);
ALTER TABLE ONLY queue.kid ALTER COLUMN q_id SET DEFAULT nextval('queue.kid_q_id_seq'::regclass);
ALTER TABLE ONLY queue.latest ALTER COLUMN q_id SET DEFAULT nextval('queue.latest_q_id_seq'::regclass);
ALTER TABLE ONLY queue.mail ALTER COLUMN q_id SET DEFAULT nextval('queue.mail_q_id_seq'::regclass);
ALTER TABLE ONLY queue.saga ALTER COLUMN q_id SET DEFAULT nextval('queue.saga_q_id_seq'::regclass);
ALTER TABLE ONLY queue.tick ALTER COLUMN q_id SET DEFAULT nextval('queue.tick_q_id_seq'::regclass);
ALTER TABLE ONLY queue.turn ALTER COLUMN q_id SET DEFAULT nextval('queue.turn_q_id_seq'::regclass);
INSERT INTO qgen.control (version, format) VALUES (1, 1);
INSERT INTO qgen.control (version, format) VALUES (2, 1);
INSERT INTO qgen.control (version, format) VALUES (3, 1);
INSERT INTO qgen.control (version, format) VALUES (4, 1);
INSERT INTO qgen.control (version, format) VALUES (5, 1);
INSERT INTO qgen.control (version, format) VALUES (6, 1);
INSERT INTO qgen.figures (namespace, at, name, leased, wait_seconds, longest_wait, done, retried, failed, receives, empty_receives, widest_wave, lease_seconds, claims, claim_seconds, calls, handle_seconds, records, record_seconds) VALUES ('queue', '2027-01-01 02:29:55+00', 'saga', 2, 0.215193, 0.215193, 0, 0, 0, 9, 7, 1, 0.049590799000000005, 0, 0, 2, 0.105644603, 1, 0.003104423);
INSERT INTO qgen.group_sizes (group_id, id, members, pruned) VALUES (1, 'dcba909c-9d07-4c22-bc33-86984180b6c5', 3, 0);
INSERT INTO qgen.groups (namespace, name, id, opened_at, then_queue, then_message) VALUES ('queue', 'mail', 1, '2027-01-01 02:29:58.578097+00', 'alert', '{"n": "100", "q_metadata": "{\"tenant\":\"acme\"}", "final_state": "group"}');
INSERT INTO qgen.keys (namespace, name, key, revision, label, weight, concurrency, paused_at, rate_count, rate_seconds) VALUES ('queue', 'turn', -1159030545924783614, 1798770598625254, '["2"]', 5, 3, NULL, NULL, NULL);
INSERT INTO qgen.keys (namespace, name, key, revision, label, weight, concurrency, paused_at, rate_count, rate_seconds) VALUES ('queue', 'turn', 115675922791092696, 1798770598631041, '["3"]', NULL, NULL, '2027-01-01 02:29:58.631046+00', NULL, NULL);
INSERT INTO qgen.keys (namespace, name, key, revision, label, weight, concurrency, paused_at, rate_count, rate_seconds) VALUES ('queue', 'provider', 8114993451080336987, 1798770598634182, '["eu"]', NULL, NULL, NULL, 100, 1);
INSERT INTO qgen.limits (namespace, name, columns, declared_count, declared_seconds, declared_concurrency, rate_count, rate_seconds, concurrency) VALUES ('queue', 'provider', '[{"base": "text", "name": "region", "type": "text", "nullable": false}]', 1, 3600, 2, NULL, NULL, 4);
INSERT INTO qgen.migrations (namespace, version, checksum, applied_at) VALUES ('queue', 1, '547ff6950110bfdc803fd5cb23ff6159', '2027-01-01 02:29:58.513465+00');
INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration, paused_at, concurrency, global_concurrency) VALUES ('queue', 'alert', 1, 1, '{"checks": [], "columns": [{"base": "text", "name": "final_state", "type": "text", "nullable": false}, {"base": "bigint", "name": "n", "type": "bigint", "nullable": false}], "options": {"delivery": "transactional", "metadata": "true"}}', NULL, NULL, NULL);
INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration, paused_at, concurrency, global_concurrency) VALUES ('queue', 'digest', 1, 1, '{"checks": [{"expr": "q_shard = (''{1,2}''::integer[])[1 + ((hashtextextended(n::text, 0) & 2147483647) % 2)::integer]", "name": "set q_shard to digest_q_shard(n)"}], "columns": [{"base": "bigint", "name": "n", "type": "bigint", "nullable": false}], "options": {"retain": "87600h", "shards": "2", "unique": "n", "shard_by": "n", "unique_per": "87600h"}}', NULL, NULL, NULL);
INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration, paused_at, concurrency, global_concurrency) VALUES ('queue', 'kid', 1, 1, '{"checks": [], "result": [{"base": "bigint", "name": "q_result_cents", "type": "bigint", "nullable": true}], "columns": [{"base": "bigint", "name": "n", "type": "bigint", "nullable": false}], "options": {"retain": "1h"}}', NULL, NULL, NULL);
INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration, paused_at, concurrency, global_concurrency) VALUES ('queue', 'latest', 1, 1, '{"checks": [], "columns": [{"base": "bigint", "name": "n", "type": "bigint", "nullable": false}, {"base": "text", "name": "note", "type": "text", "nullable": false}], "options": {"unique": "n", "on_duplicate": "replace"}}', NULL, NULL, NULL);
INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration, paused_at, concurrency, global_concurrency) VALUES ('queue', 'saga', 1, 1, '{"steps": [{"kind": "transactional", "name": "book", "fields": [{"base": "bigint", "name": "cents", "type": "bigint", "nullable": false}]}, {"kind": "at_most_once", "name": "charge", "fields": [{"base": "bigint", "name": "cents", "type": "bigint", "nullable": false}]}, {"kind": "checkpoint", "name": "checkpoint", "fields": [{"base": "bigint", "name": "cents", "type": "bigint", "nullable": false}]}, {"kind": "children", "name": "kid", "fields": [{"base": "bigint", "name": "cents", "type": "bigint", "nullable": false}]}, {"kind": "timer", "name": "nap"}, {"kind": "step", "name": "note"}, {"kind": "signal", "name": "tip", "fields": [{"base": "bigint", "name": "cents", "type": "bigint", "nullable": false}]}], "checks": [], "columns": [{"base": "bigint", "name": "n", "type": "bigint", "nullable": false}], "options": {"steps": "book, charge, nap, note", "signals": "tip", "children": "kid", "checkpoint": "true"}}', NULL, NULL, NULL);
INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration, paused_at, concurrency, global_concurrency) VALUES ('queue', 'tick', 1, 1, '{"checks": [], "columns": [{"base": "text", "name": "name", "type": "text", "default": "''declared''", "nullable": false}], "options": {"cron": "0 0 0 1 1 *", "missed": "each up to 2"}}', NULL, NULL, NULL);
INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration, paused_at, concurrency, global_concurrency) VALUES ('queue', 'turn', 1, 1, '{"checks": [], "limits": [{"cost": "n", "limit": "provider"}], "columns": [{"base": "bigint", "name": "n", "type": "bigint", "nullable": false}, {"base": "text", "name": "region", "type": "text", "nullable": false}], "options": {"key": "n", "fair": "true", "limited_by": "provider cost n", "key_concurrency": "1"}}', NULL, NULL, NULL);
INSERT INTO qgen.queues (namespace, name, version, oldest_version, declaration, paused_at, concurrency, global_concurrency) VALUES ('queue', 'mail', 1, 1, '{"checks": [], "columns": [{"base": "text", "name": "card", "type": "text", "nullable": true}, {"base": "bigint", "name": "n", "type": "bigint", "nullable": false}], "options": {"groups": "true", "secret": "card", "metadata": "true", "on_failure": "alert", "retain_dead": "87600h", "max_attempts": "1", "retain_cancelled": "87600h"}}', NULL, 1, NULL);
INSERT INTO qgen.schedules (namespace, name, schedule, cron, time_zone, message, next_at, version, missed) VALUES ('queue', 'tick', 'named', '@yearly', 'UTC', '{"name": "named"}', '2020-01-01 00:00:00+00', 1, 3);
INSERT INTO queue.digest (n, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_period, q_shard) VALUES (1, 1, 'queued', '2027-01-01 02:29:58.607466+00', '2027-01-01 02:29:58.607473+00', NULL, NULL, 0, 0, NULL, NULL, NULL, '2020-12-27 00:00:00+00', 2);
INSERT INTO queue.kid (n, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_result_cents) VALUES (1, 1, 'queued', '2027-01-01 02:29:58.930783+00', '2027-01-01 02:29:58.930783+00', NULL, NULL, 0, 0, NULL, NULL, NULL, NULL);
INSERT INTO queue.latest (n, note, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_replaced) VALUES (1, 'first', 1, 'queued', '2027-01-01 02:29:58.609515+00', '2027-01-01 02:29:58.609519+00', NULL, NULL, 0, 0, NULL, NULL, NULL, false);
INSERT INTO queue.mail (n, card, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_metadata, q_group) VALUES (1, 'tok', 1, 'queued', '2027-01-01 02:29:58.592582+00', '2027-01-01 02:29:58.592616+00', NULL, NULL, 0, 0, NULL, NULL, NULL, '{"tenant": "acme"}', 1);
INSERT INTO queue.mail (n, card, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_metadata, q_group) VALUES (2, NULL, 2, 'queued', '2027-01-01 02:29:58.592582+00', '2027-01-01 02:29:58.59304+00', NULL, NULL, 0, 0, NULL, NULL, NULL, '{"tenant": "acme"}', 1);
INSERT INTO queue.mail (n, card, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_metadata, q_group) VALUES (3, NULL, 3, 'cancelled', '2027-01-01 02:29:58.592582+00', '2027-01-01 02:29:58.593049+00', NULL, NULL, 0, 0, '2027-01-01 02:29:58.604509+00', NULL, NULL, '{"tenant": "acme"}', 1);
INSERT INTO queue.saga (n, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_checkpoint, q_saves, q_awaits, q_woken) VALUES (1, 1, 'queued', '2027-01-02 02:29:58.986095+00', '2027-01-01 02:29:58.63838+00', NULL, NULL, 0, 0, NULL, NULL, NULL, '{"cents":"4000"}', 1, 'kid', NULL);
INSERT INTO queue.saga_q_spawn (q_child, q_run, q_name, q_key, q_state, q_error, q_value) VALUES (1, 1, 'kid', '', NULL, NULL, NULL);
INSERT INTO queue.saga_q_steps (q_run, q_nth, q_order, q_began_at, q_ended_at, q_until, q_took, q_name, q_key, q_state, q_value) VALUES (1, 1, NULL, '2027-01-01 02:29:58.640703+00', NULL, NULL, NULL, 'tip', '', 'sent', '{"cents":"20"}');
INSERT INTO queue.saga_q_steps (q_run, q_nth, q_order, q_began_at, q_ended_at, q_until, q_took, q_name, q_key, q_state, q_value) VALUES (1, 0, 1, '2027-01-01 02:29:58.874718+00', '2027-01-01 02:29:58.894866+00', NULL, NULL, 'charge', '', 'done', '{"cents":"1"}');
INSERT INTO queue.saga_q_steps (q_run, q_nth, q_order, q_began_at, q_ended_at, q_until, q_took, q_name, q_key, q_state, q_value) VALUES (1, 0, 2, '2027-01-01 02:29:58.904378+00', '2027-01-01 02:29:58.918562+00', NULL, NULL, 'book', '', 'done', '{"cents":"50000"}');
INSERT INTO queue.saga_q_steps (q_run, q_nth, q_order, q_began_at, q_ended_at, q_until, q_took, q_name, q_key, q_state, q_value) VALUES (1, 0, 3, '2027-01-01 02:29:58.921816+00', '2027-01-01 02:29:58.92182+00', NULL, NULL, 'note', '', 'done', NULL);
INSERT INTO queue.saga_q_steps (q_run, q_nth, q_order, q_began_at, q_ended_at, q_until, q_took, q_name, q_key, q_state, q_value) VALUES (1, 0, 4, '2027-01-01 02:29:58.922518+00', '2027-01-01 02:29:58.922518+00', NULL, 1, 'tip', '', 'done', NULL);
INSERT INTO queue.saga_q_steps (q_run, q_nth, q_order, q_began_at, q_ended_at, q_until, q_took, q_name, q_key, q_state, q_value) VALUES (1, 0, 5, '2027-01-01 02:29:58.923128+00', NULL, '2027-01-01 02:29:58.924128+00', NULL, 'nap', '', 'waits', NULL);
INSERT INTO queue.saga_q_steps (q_run, q_nth, q_order, q_began_at, q_ended_at, q_until, q_took, q_name, q_key, q_state, q_value) VALUES (1, 0, 6, '2027-01-01 02:29:58.931912+00', '2027-01-01 02:29:58.953143+00', NULL, NULL, 'kid', '', 'done', '{"count":"1"}');
INSERT INTO queue.turn (n, region, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_stage, q_deferred) VALUES (2, 'eu', 1, 'queued', '2027-01-01 02:29:58.615996+00', '2027-01-01 02:29:58.616026+00', NULL, NULL, 0, 0, NULL, NULL, NULL, 0, false);
INSERT INTO queue.turn (n, region, q_id, q_state, q_due_at, q_enqueued_at, q_leased_until, q_token, q_attempt, q_lapses, q_finished_at, q_errors, q_cancel, q_stage, q_deferred) VALUES (3, 'eu', 2, 'queued', '2027-01-01 02:29:58.615996+00', '2027-01-01 02:29:58.616699+00', NULL, NULL, 0, 0, NULL, NULL, NULL, 0, false);
SELECT pg_catalog.setval('qgen.groups_id_seq', 1, true);
SELECT pg_catalog.setval('queue.alert_q_id_seq', 1, true);
SELECT pg_catalog.setval('queue.digest_q_id_seq', 1, true);
SELECT pg_catalog.setval('queue.kid_q_id_seq', 1, true);
SELECT pg_catalog.setval('queue.latest_q_id_seq', 1, true);
SELECT pg_catalog.setval('queue.mail_q_id_seq', 3, true);
SELECT pg_catalog.setval('queue.saga_q_id_seq', 1, true);
SELECT pg_catalog.setval('queue.tick_q_id_seq', 1, true);
SELECT pg_catalog.setval('queue.turn_q_id_seq', 2, true);
ALTER TABLE ONLY qgen.backlog
    ADD CONSTRAINT backlog_pkey PRIMARY KEY (namespace, at);
ALTER TABLE ONLY qgen.buckets
    ADD CONSTRAINT buckets_pkey PRIMARY KEY (namespace, name, key);
ALTER TABLE ONLY qgen.completed_groups
    ADD CONSTRAINT completed_groups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY qgen.control
    ADD CONSTRAINT control_pkey PRIMARY KEY (version);
ALTER TABLE ONLY qgen.figures
    ADD CONSTRAINT figures_pkey PRIMARY KEY (namespace, at, name);
ALTER TABLE ONLY qgen.group_sizes
    ADD CONSTRAINT group_sizes_pkey PRIMARY KEY (group_id, id);
ALTER TABLE ONLY qgen.groups
    ADD CONSTRAINT groups_pkey PRIMARY KEY (id);
ALTER TABLE ONLY qgen.key_rates
    ADD CONSTRAINT key_rates_pkey PRIMARY KEY (namespace, name, key);
ALTER TABLE ONLY qgen.keys
    ADD CONSTRAINT keys_pkey PRIMARY KEY (namespace, name, key);
ALTER TABLE ONLY qgen.limits
    ADD CONSTRAINT limits_pkey PRIMARY KEY (namespace, name);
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
ALTER TABLE ONLY queue.alert
    ADD CONSTRAINT alert_q_pkey PRIMARY KEY (q_id);
ALTER TABLE ONLY queue.digest
    ADD CONSTRAINT digest_q_pkey PRIMARY KEY (q_id, q_shard);
ALTER TABLE ONLY queue.kid
    ADD CONSTRAINT kid_q_pkey PRIMARY KEY (q_id);
ALTER TABLE ONLY queue.latest
    ADD CONSTRAINT latest_q_pkey PRIMARY KEY (q_id);
ALTER TABLE ONLY queue.mail
    ADD CONSTRAINT mail_q_pkey PRIMARY KEY (q_id);
ALTER TABLE ONLY queue.saga
    ADD CONSTRAINT saga_q_pkey PRIMARY KEY (q_id);
ALTER TABLE ONLY queue.saga_q_spawn
    ADD CONSTRAINT saga_q_spawn_q_pkey PRIMARY KEY (q_child, q_name);
ALTER TABLE ONLY queue.saga_q_steps
    ADD CONSTRAINT saga_q_steps_q_pkey PRIMARY KEY (q_run, q_name, q_key, q_nth);
ALTER TABLE ONLY queue.saga_q_wakes
    ADD CONSTRAINT saga_q_wakes_q_pkey PRIMARY KEY (q_child, q_name);
ALTER TABLE ONLY queue.tick
    ADD CONSTRAINT tick_q_pkey PRIMARY KEY (q_id);
ALTER TABLE ONLY queue.turn
    ADD CONSTRAINT turn_q_pkey PRIMARY KEY (q_id);
CREATE INDEX completed_groups_age ON qgen.completed_groups USING btree (folded, completed_at);
CREATE INDEX groups_sealed ON qgen.groups USING btree (namespace, name, id) WHERE (then_queue IS NOT NULL);
CREATE INDEX keys_revision ON qgen.keys USING btree (namespace, name, revision);
CREATE INDEX schedules_next ON qgen.schedules USING btree (namespace, name, next_at);
CREATE INDEX alert_q_due ON queue.alert USING btree (q_due_at, q_id) WHERE (q_state = 'queued'::queue.q_state);
CREATE INDEX alert_q_failed ON queue.alert USING btree (q_state, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]));
CREATE INDEX digest_q_done ON queue.digest USING btree (q_shard, q_finished_at) WHERE (q_state = 'done'::queue.q_state);
CREATE INDEX digest_q_due ON queue.digest USING btree (q_shard, q_due_at, q_id) WHERE (q_state = 'queued'::queue.q_state);
CREATE INDEX digest_q_failed ON queue.digest USING btree (q_state, q_shard, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]));
CREATE UNIQUE INDEX digest_q_period ON queue.digest USING btree (q_shard, n, q_period) WHERE (q_period > '-infinity'::timestamp with time zone);
CREATE INDEX kid_q_done ON queue.kid USING btree (q_finished_at) WHERE (q_state = 'done'::queue.q_state);
CREATE INDEX kid_q_due ON queue.kid USING btree (q_due_at, q_id) WHERE (q_state = 'queued'::queue.q_state);
CREATE INDEX kid_q_failed ON queue.kid USING btree (q_state, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]));
CREATE INDEX latest_q_due ON queue.latest USING btree (q_due_at, q_id) WHERE (q_state = 'queued'::queue.q_state);
CREATE INDEX latest_q_failed ON queue.latest USING btree (q_state, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]));
CREATE UNIQUE INDEX latest_q_unique ON queue.latest USING btree (n) WHERE (q_state = ANY (ARRAY['queued'::queue.q_state, 'unknown'::queue.q_state]));
CREATE INDEX mail_q_cancelled ON queue.mail USING btree (q_finished_at) WHERE (q_state = 'cancelled'::queue.q_state);
CREATE INDEX mail_q_dead ON queue.mail USING btree (q_finished_at) WHERE (q_state = 'dead'::queue.q_state);
CREATE INDEX mail_q_due ON queue.mail USING btree (q_due_at, q_id) WHERE (q_state = 'queued'::queue.q_state);
CREATE INDEX mail_q_failed ON queue.mail USING btree (q_state, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]));
CREATE INDEX mail_q_group ON queue.mail USING btree (q_group, q_finished_at, ((q_id + 0))) WHERE (q_group IS NOT NULL);
CREATE INDEX saga_q_children ON queue.saga_q_spawn USING btree (q_run, ((q_child + 0)));
CREATE INDEX saga_q_due ON queue.saga USING btree (q_due_at, q_id) WHERE (q_state = 'queued'::queue.q_state);
CREATE INDEX saga_q_failed ON queue.saga USING btree (q_state, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]));
CREATE INDEX tick_q_due ON queue.tick USING btree (q_due_at, q_id) WHERE (q_state = 'queued'::queue.q_state);
CREATE INDEX tick_q_failed ON queue.tick USING btree (q_state, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]));
CREATE INDEX turn_q_admitted ON queue.turn USING btree (q_key, q_due_at) WHERE ((q_stage + 0) = 2);
CREATE INDEX turn_q_due ON queue.turn USING btree (q_stage, q_due_at, q_id) WHERE (q_state = 'queued'::queue.q_state);
CREATE INDEX turn_q_failed ON queue.turn USING btree (q_state, ((q_id + 0))) WHERE (q_state = ANY (ARRAY['dead'::queue.q_state, 'unknown'::queue.q_state, 'cancelled'::queue.q_state]));
CREATE INDEX turn_q_line ON queue.turn USING btree (q_key, q_due_at, q_id) WHERE ((q_stage + 0) < 2);
CREATE TRIGGER keep_group AFTER DELETE ON qgen.groups FOR EACH ROW EXECUTE FUNCTION qgen.keep_group();
CREATE TRIGGER kid_q_deleted AFTER DELETE ON queue.kid REFERENCING OLD TABLE AS q_rows FOR EACH STATEMENT EXECUTE FUNCTION queue.kid_q_deleted();
CREATE TRIGGER kid_q_emptied AFTER TRUNCATE ON queue.kid FOR EACH STATEMENT EXECUTE FUNCTION queue.kid_q_emptied();
CREATE TRIGGER kid_q_ended AFTER UPDATE ON queue.kid REFERENCING NEW TABLE AS q_rows FOR EACH STATEMENT EXECUTE FUNCTION queue.kid_q_ended();
CREATE TRIGGER mail_q_count AFTER INSERT ON queue.mail REFERENCING NEW TABLE AS q_added FOR EACH STATEMENT EXECUTE FUNCTION queue.mail_q_count();
CREATE TRIGGER saga_q_cancel AFTER UPDATE OF q_state ON queue.saga FOR EACH ROW WHEN (((new.q_state = 'cancelled'::queue.q_state) OR (old.q_cancel AND (new.q_state = ANY (ARRAY['unknown'::queue.q_state, 'dead'::queue.q_state]))))) EXECUTE FUNCTION queue.saga_q_cancel();
CREATE TRIGGER saga_q_empty AFTER TRUNCATE ON queue.saga FOR EACH STATEMENT EXECUTE FUNCTION queue.saga_q_empty();
CREATE TRIGGER saga_q_forget AFTER DELETE ON queue.saga REFERENCING OLD TABLE AS q_rows FOR EACH STATEMENT EXECUTE FUNCTION queue.saga_q_forget();
