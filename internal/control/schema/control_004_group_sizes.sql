-- Members that are done are deleted, so a group's progress needs to know how many there were.

DO $$ BEGIN PERFORM qgen.lock_tables(ARRAY['qgen.groups']); END $$;

-- One row for each statement that added members to a group, or pruned failed ones.
-- Rows are never updated, so producers do not wait for each other.
CREATE TABLE IF NOT EXISTS qgen.group_sizes (
    group_id bigint NOT NULL,
    id       uuid   NOT NULL DEFAULT gen_random_uuid(),
    members  bigint NOT NULL,
    pruned   bigint NOT NULL,
    PRIMARY KEY (group_id, id)
);

-- One row for each group that has completed, for at least seven days.
CREATE TABLE IF NOT EXISTS qgen.completed_groups (
    namespace    text        NOT NULL,
    name         text        NOT NULL,
    id           bigint      PRIMARY KEY,
    completed_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    -- The sums of the rows that were taken out of qgen.group_sizes, and whether those were all.
    members      bigint      NOT NULL DEFAULT 0,
    pruned       bigint      NOT NULL DEFAULT 0,
    folded       boolean     NOT NULL DEFAULT false
);
CREATE INDEX IF NOT EXISTS completed_groups_age ON qgen.completed_groups (folded, completed_at);

-- Folds some rows of a completed group, and forgets a few old groups. It does
-- little and waits for nothing, as it runs inside completions and enqueues.
CREATE OR REPLACE FUNCTION qgen.tidy_groups()
RETURNS void LANGUAGE plpgsql SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off AS $$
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

-- The functions below run as their owner, so that no role needs a privilege on the two tables.

-- A trigger, and not a statement of the worker's, so that older workers' completions are kept too.
CREATE OR REPLACE FUNCTION qgen.keep_group()
RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    INSERT INTO qgen.completed_groups (namespace, name, id) VALUES (OLD.namespace, OLD.name, OLD.id) ON CONFLICT DO NOTHING;
    PERFORM qgen.tidy_groups();
    RETURN NULL;
END $$;
CREATE OR REPLACE TRIGGER keep_group AFTER DELETE ON qgen.groups FOR EACH ROW EXECUTE FUNCTION qgen.keep_group();

-- Counts members that were added to a group, or failed ones that were pruned. It returns whether the group is known.
CREATE OR REPLACE FUNCTION qgen.count_members(namespace text, name text, id bigint, members bigint, pruned bigint)
RETURNS boolean LANGUAGE plpgsql STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off AS $$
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
END $$;

-- Returns one row, or none for a group that is not known. It reads its caller's snapshot.
CREATE OR REPLACE FUNCTION qgen.group_size(namespace text, name text, id bigint)
RETURNS TABLE (members bigint, pruned bigint, sealed boolean, completed boolean)
LANGUAGE plpgsql STABLE STRICT SECURITY DEFINER SET search_path = pg_catalog, pg_temp SET enable_seqscan = off SET jit = off AS $$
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
END $$;

CREATE OR REPLACE FUNCTION qgen.pruned_members(namespace text, name text, id bigint)
RETURNS bigint LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
    RETURN coalesce((SELECT s.pruned FROM qgen.group_size($1, $2, $3) s), 0);
END $$;

-- Whoever can use the schema may read. Queues' triggers count as the roles that migrate, of which each project can have its own.
GRANT EXECUTE ON FUNCTION qgen.group_size(text, text, bigint), qgen.pruned_members(text, text, bigint) TO PUBLIC;
REVOKE EXECUTE ON FUNCTION qgen.keep_group(), qgen.count_members(text, text, bigint, bigint, bigint) FROM PUBLIC;
DO $$
DECLARE
    migrator text;
BEGIN
    FOR migrator IN
        SELECT CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END
        FROM pg_catalog.pg_class c, aclexplode(coalesce(c.relacl, acldefault('r', c.relowner))) a
        WHERE c.oid = 'qgen.migrations'::regclass AND a.privilege_type = 'INSERT'
    LOOP
        EXECUTE 'GRANT EXECUTE ON FUNCTION qgen.count_members(text, text, bigint, bigint, bigint) TO ' || migrator;
    END LOOP;
END $$;
