-- Workers read qgen.queues with each lease, so its lock is asked for in short tries.
DO $$ BEGIN PERFORM qgen.lock_tables(ARRAY['qgen.queues']); END $$;

-- Set at run time, in place of what the queue declares.
ALTER TABLE qgen.queues
    ADD COLUMN IF NOT EXISTS concurrency integer CHECK (concurrency > 0),
    ADD COLUMN IF NOT EXISTS global_concurrency integer CHECK (global_concurrency > 0);
