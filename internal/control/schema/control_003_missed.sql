-- Schedules wait behind a request for their table's lock, so it is asked for in short tries.
DO $$
DECLARE
    usual text := current_setting('lock_timeout');
BEGIN
    PERFORM qgen.lock_tables(ARRAY['qgen.schedules']);
    PERFORM set_config('lock_timeout', usual, true);
END $$;

-- What a schedule does about the instants that it has missed: 0 fires once, -1 fires none, and n fires each of the last n.
ALTER TABLE qgen.schedules ADD COLUMN IF NOT EXISTS missed integer NOT NULL DEFAULT 0;
