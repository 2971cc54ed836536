-- What has been set at run time for one key of a queue, or of a limit.
CREATE TABLE IF NOT EXISTS qgen.keys (
    namespace    text   NOT NULL,
    name         text   NOT NULL,
    key          bigint NOT NULL,
    -- Counts the changes to one queue's keys, in the order of their commits. A row
    -- stays when its settings are reset, so that workers see that change too.
    revision     bigint NOT NULL,
    -- The key's values as text, for operators. It is NULL while nothing is set, and a secret value always is.
    label        jsonb,
    weight       integer CHECK (weight > 0),
    concurrency  integer CHECK (concurrency > 0),
    paused_at    timestamptz,
    -- Only a limit's keys have these. Those of a queue are in qgen.key_rates.
    rate_count   bigint CHECK (rate_count > 0),
    rate_seconds double precision CHECK (rate_seconds > 0),
    PRIMARY KEY (namespace, name, key)
);
CREATE INDEX IF NOT EXISTS keys_revision ON qgen.keys (namespace, name, revision);

-- One row for each limit, written by its migrations.
CREATE TABLE IF NOT EXISTS qgen.limits (
    namespace            text  NOT NULL,
    name                 text  NOT NULL,
    -- The columns of its key.
    columns              jsonb NOT NULL,
    declared_count       bigint,
    declared_seconds     double precision,
    declared_concurrency integer,
    -- Set at run time, in place of those.
    rate_count           bigint CHECK (rate_count > 0),
    rate_seconds         double precision CHECK (rate_seconds > 0),
    concurrency          integer CHECK (concurrency > 0),
    PRIMARY KEY (namespace, name)
);

-- One row for each key of a limit that is in use: its next start time, and who holds it or waits for it.
CREATE TABLE IF NOT EXISTS qgen.buckets (
    namespace text        NOT NULL,
    name      text        NOT NULL,
    key       bigint      NOT NULL,
    state     jsonb       NOT NULL,
    -- From when the row says nothing any more.
    idle_at   timestamptz NOT NULL,
    PRIMARY KEY (namespace, name, key)
) WITH (fillfactor = 30);

DO $$
DECLARE
    reader text;
BEGIN
    -- Whoever reads the queues reads these too, so that workers go on with the roles that they have.
    FOR reader IN
        SELECT CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END
        FROM pg_catalog.pg_class AS c, aclexplode(c.relacl) AS a
        WHERE c.oid = 'qgen.queues'::regclass AND a.privilege_type = 'SELECT'
    LOOP
        EXECUTE format('GRANT SELECT ON qgen.keys, qgen.limits, qgen.buckets TO %s', reader);
    END LOOP;
END $$;
