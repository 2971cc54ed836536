CREATE TYPE queue.tone AS ENUM ('plain', 'festive', 'plain', E'a\tb', 'a label that is longer than the sixty-three bytes that PostgreSQL takes');
CREATE TYPE queue.nothing AS ENUM ();
CREATE TYPE queue.pair AS (a int, b int);
CREATE TYPE public.address AS (street text);
CREATE DOMAIN queue.hen AS queue.egg;
CREATE DOMAIN queue.egg AS queue.hen;
CREATE DOMAIN queue.list AS int[];
CREATE DOMAIN queue.price AS money;
CREATE TABLE queue.message (
    a serial,
    b timetz,
    c xml,
    d interval day to second,
    e varchr(3),
    f tone,
    g queue.tonne,
    h public.status,
    i int[][],
    j int[3],
    k queue.list[],
    l numeric(2, 5),
    m timestamp(9),
    n text(4),
    o bpchar,
    p address,
    r queue.message,
    s tstzrange,
    t "char",
    u public.citext,
    v queue.price CHECK (v > 0),
    w queue.pair,
    x varchar(0)
);
