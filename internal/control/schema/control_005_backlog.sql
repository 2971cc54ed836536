-- How many messages waited in a namespace, for a day. One worker or dashboard counts them, and its row stands until the next is due.
CREATE TABLE IF NOT EXISTS qgen.backlog (
    namespace text        NOT NULL,
    at        timestamptz NOT NULL,
    until     timestamptz NOT NULL,
    -- [ready, delayed or blocked] in all, or NULL unless every queue was counted.
    total     jsonb,
    -- The same by queue: none for one that was empty, and null for one that could not be counted. It is NULL until they have been.
    queues    jsonb,
    PRIMARY KEY (namespace, at)
);

DO $$
DECLARE
    usual text := current_setting('lock_timeout');
    given record;
BEGIN
    -- Whoever reads or writes the figures does the same to the backlog.
    FOR given IN
        SELECT a.privilege_type, CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END AS grantee
        FROM pg_catalog.pg_class AS c, aclexplode(c.relacl) AS a
        WHERE c.oid = 'qgen.figures'::regclass
    LOOP
        EXECUTE format('GRANT %s ON qgen.backlog TO %s', given.privilege_type, given.grantee);
    END LOOP;
    -- Start times wait behind a request for their table's lock, so it is asked for in short tries.
    PERFORM qgen.lock_tables(ARRAY['qgen.rates']);
    PERFORM set_config('lock_timeout', usual, true);
END $$;

-- The period that an operator gave per_second for. It only decides how the rate is shown.
ALTER TABLE qgen.rates ADD COLUMN IF NOT EXISTS period_seconds double precision;
