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
    PRIMARY KEY (namespace, name)
);
