CREATE TYPE queue."Odd Type" AS ENUM ('', 'a-b', 'a_b', '2xx', 'back`tick', 'naïve', '$$', '*/');

-- +build ignore
-- go:generate echo `backticks` */ and "quotes"
-- name: NotAQuery :one
CREATE TABLE queue.push_android (
    id           bigint NOT NULL,
    type         text,
    range        int[],
    ctx          text,
    err          text,
    "limit"      int NOT NULL DEFAULT 7,
    "Mixed Case" queue."Odd Type" NOT NULL DEFAULT 'back`tick',
    "größe"      text DEFAULT E'-- name: X :one\n-- `é` $1 sqlc.arg(x) @y \\',
    "2fa"        boolean,
    rows         bigint,
    m            text,
    q            text,
    "a""b"       text,
    line_1       text,
    "select"     uuid,
    count        int,
    func         jsonb
);

-- Names that the generated code, sqlc and Go's build rules have uses for.
CREATE TABLE queue.m (m int);
CREATE TABLE queue."user" (time timestamptz);
CREATE TABLE queue.users (json json);
CREATE TABLE queue.one_m (glue text);
CREATE TABLE queue.m_row (row_ text);
CREATE TABLE queue.db_test (db text);
CREATE TABLE queue.queries (stmt text);
CREATE TABLE queue.models (sender text);
CREATE TABLE queue.a_name_that_is_as_long_as_a_queue_name_may_be_48 (
    a_column_whose_name_is_as_long_as_postgresql_allows_it_to_be_63 text CHECK (a_column_whose_name_is_as_long_as_postgresql_allows_it_to_be_63 <> '')
) WITH (retain = '1h');
