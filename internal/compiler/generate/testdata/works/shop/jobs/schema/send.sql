CREATE TABLE mail.send (
    recipient text NOT NULL,
    plan      public.plan NOT NULL,
    since     timestamptz,
    layout    jsonb NOT NULL DEFAULT '{"Columns": 2}',
    retries   int
);
