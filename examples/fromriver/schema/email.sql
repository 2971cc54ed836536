-- River's kind "email", from jobs.EmailArgs.
CREATE TABLE queue.email (
    "to"    text NOT NULL,
    subject text NOT NULL DEFAULT '',
    cc      text[]
) WITH (
    backoff = '1s..4d',
    timeout = '1m'
);
