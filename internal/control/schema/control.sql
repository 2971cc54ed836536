-- The runtime's control tables. Projects that share a database share them, and
-- keep their rows apart by namespace.

CREATE SCHEMA IF NOT EXISTS qgen;

-- One row for each queue, written by its migrations, whichever tool applies them.
CREATE TABLE IF NOT EXISTS qgen.queues (
    namespace      text    NOT NULL,
    name           text    NOT NULL,
    -- The last migration that changed the queue.
    version        integer NOT NULL,
    -- Code generated before this migration must not lease from the queue.
    oldest_version integer NOT NULL,
    -- Columns and options, for tools that have no generated code.
    declaration    jsonb   NOT NULL,
    -- Set while no worker is to start its messages.
    paused_at      timestamptz,
    PRIMARY KEY (namespace, name)
);

-- One row for each running worker, written every few seconds.
CREATE TABLE IF NOT EXISTS qgen.workers (
    id            bigint      PRIMARY KEY,
    namespace     text        NOT NULL,
    host          text        NOT NULL,
    pid           integer     NOT NULL,
    started_at    timestamptz NOT NULL DEFAULT clock_timestamp(),
    seen_at       timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- Whether a notification that it sent itself came back: heard, lost, untested or off.
    notifications text        NOT NULL,
    -- What it is doing in each of its queues.
    queues        jsonb       NOT NULL
) WITH (fillfactor = 10);

-- What all workers together did in each queue, in steps of five seconds, for a day.
CREATE TABLE IF NOT EXISTS qgen.figures (
    namespace       text             NOT NULL,
    at              timestamptz      NOT NULL,
    name            text             NOT NULL,
    -- Messages leased, and how long they had been due.
    leased          bigint           NOT NULL,
    wait_seconds    double precision NOT NULL,
    longest_wait    double precision NOT NULL,
    -- Outcomes stored.
    done            bigint           NOT NULL,
    retried         bigint           NOT NULL,
    failed          bigint           NOT NULL,
    -- Round trips and calls of the handler, and the time in them.
    receives        bigint           NOT NULL,
    empty_receives  bigint           NOT NULL,
    widest_wave     bigint           NOT NULL,
    lease_seconds   double precision NOT NULL,
    claims          bigint           NOT NULL,
    claim_seconds   double precision NOT NULL,
    calls           bigint           NOT NULL,
    handle_seconds  double precision NOT NULL,
    records         bigint           NOT NULL,
    record_seconds  double precision NOT NULL,
    PRIMARY KEY (namespace, at, name)
) WITH (fillfactor = 70);

-- One row for each queue with a rate, made by the first worker to need it.
CREATE TABLE IF NOT EXISTS qgen.rates (
    namespace    text             NOT NULL,
    name         text             NOT NULL,
    -- Set at run time, in place of the declared rate.
    per_second   double precision CHECK (per_second > 0 AND per_second <= 1e6),
    -- The first start time that no worker has reserved.
    next_at      timestamptz      NOT NULL DEFAULT 'epoch',
    -- Nothing starts before this. The rate then recovers from the share in brake.
    paused_until timestamptz      NOT NULL DEFAULT 'epoch',
    brake        double precision NOT NULL DEFAULT 1,
    -- Counts the changes that void the start times already reserved.
    epoch        bigint           NOT NULL DEFAULT 0,
    PRIMARY KEY (namespace, name)
) WITH (fillfactor = 10);

-- One row for each worker of a queue with global_concurrency.
CREATE TABLE IF NOT EXISTS qgen.slots (
    namespace  text        NOT NULL,
    name       text        NOT NULL,
    worker     bigint      NOT NULL,
    -- How many handlers it may run until expires_at, and how many it could.
    granted    integer     NOT NULL,
    wanted     integer     NOT NULL,
    expires_at timestamptz NOT NULL,
    PRIMARY KEY (namespace, name, worker)
) WITH (fillfactor = 10);

-- One row for each key with a key_rate that is in use, or was set at run time.
CREATE TABLE IF NOT EXISTS qgen.key_rates (
    namespace    text             NOT NULL,
    name         text             NOT NULL,
    key          bigint           NOT NULL,
    -- These four are as in qgen.rates.
    per_second   double precision CHECK (per_second > 0 AND per_second <= 1e6),
    next_at      timestamptz      NOT NULL DEFAULT 'epoch',
    paused_until timestamptz      NOT NULL DEFAULT 'epoch',
    brake        double precision NOT NULL DEFAULT 1,
    -- Until when the key's backlog has been put off.
    tail_at      timestamptz      NOT NULL DEFAULT 'epoch',
    PRIMARY KEY (namespace, name, key)
) WITH (fillfactor = 50);

-- One row for each schedule of a queue.
CREATE TABLE IF NOT EXISTS qgen.schedules (
    namespace text        NOT NULL,
    name      text        NOT NULL,
    -- Empty for the declared one.
    schedule  text        NOT NULL,
    cron      text        NOT NULL,
    time_zone text        NOT NULL,
    -- The message's values in text form, by column.
    message   jsonb       NOT NULL,
    next_at   timestamptz NOT NULL,
    -- The queue's version in the code that wrote the row.
    version   integer     NOT NULL,
    PRIMARY KEY (namespace, name, schedule)
);
CREATE INDEX IF NOT EXISTS schedules_next ON qgen.schedules (namespace, name, next_at);

-- One row for each group, until its completion message is enqueued.
CREATE TABLE IF NOT EXISTS qgen.groups (
    namespace    text        NOT NULL,
    name         text        NOT NULL,
    id           bigserial   PRIMARY KEY,
    opened_at    timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- Both are NULL until the group is sealed.
    then_queue   text,
    then_message jsonb
);
CREATE INDEX IF NOT EXISTS groups_sealed ON qgen.groups (namespace, name, id) WHERE then_queue IS NOT NULL;

-- Gives the value for a new member's q_group. Sealing waits for the caller's transaction.
CREATE OR REPLACE FUNCTION qgen.join_group(namespace text, name text, id bigint)
RETURNS bigint LANGUAGE plpgsql STRICT AS $$
BEGIN
    PERFORM FROM qgen.groups g WHERE g.id = $3 AND g.namespace = $1 AND g.name = $2 AND g.then_queue IS NULL FOR SHARE;
    IF NOT FOUND THEN
        RAISE object_not_in_prerequisite_state USING MESSAGE = format('%s.%s has no open group %s; add members before sealing it', $1, $2, $3);
    END IF;
    RETURN $3;
END $$;

-- One row for each upgrade of these tables.
CREATE TABLE IF NOT EXISTS qgen.control (
    version integer PRIMARY KEY,
    -- Code that does not know this format must not use the database. An upgrade that only adds keeps it.
    format  integer NOT NULL DEFAULT 1
);

-- One row for each migration applied, written by the migration itself.
CREATE TABLE IF NOT EXISTS qgen.migrations (
    namespace  text        NOT NULL,
    version    integer     NOT NULL,
    checksum   text        NOT NULL,
    applied_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (namespace, version)
);

-- Enters a migration in the ledger, or returns false if it is there already.
CREATE OR REPLACE FUNCTION qgen.begin_migration(namespace text, version integer, checksum text, previous text)
RETURNS boolean LANGUAGE plpgsql AS $$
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
END $$;

-- Locks all the tables or none. Traffic queues up behind a request for a lock,
-- so each try is short, and the pause after it four times as long.
CREATE OR REPLACE FUNCTION qgen.lock_tables(tables text[])
RETURNS void LANGUAGE plpgsql AS $$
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
