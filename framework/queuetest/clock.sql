-- A test database's clock. Its functions hide PostgreSQL's own by coming before
-- pg_catalog in search_path, so the queues' statements run on it unchanged.

CREATE SCHEMA queuetest;

-- The one row is NULL while the clock follows the server's.
CREATE TABLE queuetest.clock (stopped_at timestamptz);
INSERT INTO queuetest.clock VALUES (NULL);

GRANT USAGE ON SCHEMA queuetest TO PUBLIC;
GRANT SELECT ON queuetest.clock TO PUBLIC;

DO $$
DECLARE
    name text;
    path text := concat_ws(', ', nullif(current_setting('search_path'), ''), 'queuetest, pg_catalog');
BEGIN
    FOREACH name IN ARRAY ARRAY['now', 'transaction_timestamp', 'statement_timestamp', 'clock_timestamp'] LOOP
        EXECUTE format('CREATE FUNCTION queuetest.%1$s() RETURNS timestamptz LANGUAGE plpgsql %2$s AS
            ''BEGIN RETURN coalesce((SELECT stopped_at FROM queuetest.clock), pg_catalog.%1$s()); END''',
            name, CASE name WHEN 'clock_timestamp' THEN 'VOLATILE' ELSE 'STABLE' END);
    END LOOP;
    PERFORM set_config('search_path', path, false);
    EXECUTE format('ALTER DATABASE %I SET search_path FROM CURRENT', current_database());
    -- A role's own setting would win over the database's.
    EXECUTE format('ALTER ROLE CURRENT_USER IN DATABASE %I SET search_path FROM CURRENT', current_database());
END $$;
