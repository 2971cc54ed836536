CREATE DOMAIN queue.count AS int4 NOT NULL DEFAULT 3 CHECK (VALUE > 0);
CREATE DOMAIN queue.small_count AS queue.count CHECK (VALUE < 10);
CREATE DOMAIN queue.tags AS varchar(8)[];
CREATE TYPE queue.size AS ENUM ('s', 'm');
CREATE DOMAIN queue.shirt AS queue.size;

CREATE TABLE queue.alias (
    a1 int2 NOT NULL, a2 smallint NOT NULL,
    b1 int NOT NULL, b2 int4 NOT NULL, b3 pg_catalog.int4 NOT NULL, b4 queue.count, b5 queue.small_count,
    c1 int8 NOT NULL, c2 BIGINT NOT NULL,
    d1 float4 NOT NULL, d2 float(24) NOT NULL,
    e1 float8 NOT NULL, e2 float NOT NULL, e3 double precision NOT NULL,
    f1 decimal(5, 1) NOT NULL DEFAULT 1.5, f2 dec NOT NULL DEFAULT 2,
    g1 character varying(3) NOT NULL, g2 varchar NOT NULL, g3 character(2) NOT NULL,
    h1 bool NOT NULL,
    i1 timestamp with time zone NOT NULL, i2 timestamptz(3) NOT NULL, i3 timestamp without time zone NOT NULL,
    j1 time without time zone NOT NULL, j2 interval NOT NULL DEFAULT '90 minutes',
    k1 _int4 NOT NULL, k2 integer ARRAY NOT NULL, k3 queue.count[] NOT NULL,
    l1 queue.tags NOT NULL DEFAULT '{new}', l2 queue.shirt NOT NULL DEFAULT 'm', l3 queue.shirt[] NOT NULL
);
