CREATE SCHEMA queue;

CREATE TYPE public.region AS ENUM ('eu', 'us', '', 'a-b', '2xx');
CREATE DOMAIN public.cents AS bigint NOT NULL DEFAULT 0 CHECK (VALUE >= 0);
CREATE TABLE public.account (id serial PRIMARY KEY, region public.region);
CREATE FUNCTION public.next_code() RETURNS text LANGUAGE sql AS $$ SELECT 'a;b' $$;

CREATE TYPE queue.tone AS ENUM ('plain', 'festive');
COMMENT ON TYPE queue.tone IS 'How it sounds.';
CREATE DOMAIN queue.email AS varchar(80) CHECK (VALUE LIKE '%@%') CHECK (length(VALUE) > 2);
CREATE DOMAIN queue.work_email AS queue.email NOT NULL DEFAULT 'a@b.c' CONSTRAINT at_work CHECK (VALUE NOT IN ('x@y', 'y@z'));
CREATE DOMAIN queue.mood AS queue.tone DEFAULT 'plain' CHECK (VALUE::queue.tone <> 'festive');
CREATE DOMAIN queue.tags AS text[] DEFAULT '{}' CHECK (cardinality(VALUE) < 9);
COMMENT ON DOMAIN queue.tags IS 'Größe: few.';

CREATE TABLE queue.tick ();

CREATE TABLE queue.defaults (
    a1 smallint DEFAULT -1, a2 int DEFAULT '7', a3 int8 DEFAULT 5000000000, a4 bigint DEFAULT -5000000000,
    a5 int4 DEFAULT 1 + 2 * -3, a6 bigint DEFAULT '5', a7 smallint DEFAULT 5::smallint,
    b1 real DEFAULT 1.5, b2 float8 DEFAULT '1e20', b3 float(10) DEFAULT 'NaN', b4 float DEFAULT 0, b5 float8 DEFAULT random() * 2,
    c1 numeric DEFAULT 0, c2 decimal(10, 2) DEFAULT -1.50, c3 numeric(5) DEFAULT 1e3, c4 dec DEFAULT '.5',
    d1 text DEFAULT 'it''s', d2 varchar(9) DEFAULT 'ä', d3 char(2) DEFAULT 'a', d4 character DEFAULT 'x',
    d5 text DEFAULT E'a\\b\n', d6 varchar DEFAULT NULL, d7 varchar(3) DEFAULT NULL, d8 text DEFAULT 'a' || 'b' || 1,
    d9 text DEFAULT public.next_code(), d10 text DEFAULT CURRENT_USER, d11 text DEFAULT gen_random_uuid()::text,
    d12 varchar(40) DEFAULT md5(random()::text), d13 text DEFAULT current_setting('app.user', true), d14 text DEFAULT $$-- ; $$,
    e1 bool DEFAULT 't', e2 boolean DEFAULT false, e3 boolean DEFAULT (1 < 2 AND true),
    f1 bytea DEFAULT 'ab\001', f2 bytea DEFAULT '\xDEAD', f3 bytea DEFAULT '',
    g1 uuid DEFAULT gen_random_uuid(), g2 uuid DEFAULT 'A0EEBC999C0B4EF8BB6D6BB9BD380A11',
    h1 date DEFAULT '2030-1-2', h2 date DEFAULT CURRENT_DATE + 1, h3 date DEFAULT now(), h4 time(3) DEFAULT '9:30',
    h5 timestamp DEFAULT '2030-01-02T03:04:05.60', h6 timestamp(0) without time zone DEFAULT (now() AT TIME ZONE 'utc'),
    h7 timestamptz DEFAULT '2030-01-02 03:04+05:30', h8 timestamp with time zone DEFAULT now() + '1 day',
    h9 timestamptz DEFAULT CURRENT_TIMESTAMP(3), h10 timestamptz DEFAULT 'epoch', h11 time DEFAULT LOCALTIME,
    i1 interval DEFAULT '90 min', i2 interval(3) DEFAULT '1.5 days', i3 interval DEFAULT interval '-1 day 2 hours',
    i4 interval DEFAULT 'P1DT2H', i5 interval DEFAULT '0', i6 interval DEFAULT '1 week 0.25 s ago',
    j1 json DEFAULT '{"b":1,  "a":2}', j2 jsonb DEFAULT '{"bb":[1e2,"\u00e4<"],"c":null,"a":1.50}', j3 jsonb DEFAULT jsonb_build_object('a', 1),
    k1 inet DEFAULT '192.0.2.1/32', k2 cidr DEFAULT '2001:DB8::/32', k3 cidr DEFAULT '192.0.2.1',
    l1 int[] DEFAULT '{ 1, 2 }', l2 text ARRAY DEFAULT ARRAY['a', 'b c'], l3 _int4 DEFAULT ARRAY[]::int[],
    l4 varchar(4)[] DEFAULT '{a, "b c", "", "null"}', l5 queue.tone[] DEFAULT '{plain}', l6 queue._tone DEFAULT ARRAY['plain']::queue.tone[],
    l7 queue.email[] DEFAULT '{}', l8 bigint[] DEFAULT ARRAY[1, 2], l9 timestamptz[] DEFAULT '{"2030-01-01 00:00Z"}',
    m1 queue.tone NOT NULL DEFAULT 'plain', m2 queue.email DEFAULT 'a@b', m3 queue.work_email, m4 queue.mood DEFAULT NULL,
    m5 queue.tags DEFAULT '{x}', m6 region DEFAULT '', m7 cents DEFAULT 3, m8 queue.mood DEFAULT 'plain', m9 queue.email DEFAULT 'a@b'::queue.email,
    n1 bigint DEFAULT nextval('public.account_id_seq'), n2 bigint DEFAULT extract(epoch FROM now())::bigint
);

CREATE TABLE queue.checks (
    s smallint, i int, n bigint, r real, f float8, d numeric(8, 2), t text, v varchar(9), c char(2), b bool, y bytea, u uuid,
    day date, ts timestamp, tz timestamptz, tz2 timestamptz, span interval, j jsonb, ip inet, net cidr,
    ints int[], words text[], codes varchar(4)[], tone queue.tone, mood queue.mood, mail queue.email, mails queue.email[],
    tags queue.tags, "Mixed Case" int CHECK ("Mixed Case" > 0), "limit" int CHECK (checks."limit" <> 0),
    CHECK (s > 0), CHECK (s > -1), CHECK (s IN (1, 2)), CHECK (s = '3'), CHECK (i BETWEEN 1 AND 5), CHECK (i NOT BETWEEN -1 AND 1),
    CHECK (i BETWEEN SYMMETRIC 5 AND 1 AND s < 9 AND (n > 0 AND n < 7)), CHECK (i NOT BETWEEN SYMMETRIC 5 AND 1),
    CHECK (i IN (1)), CHECK (i IN (1, 2, s)), CHECK (i NOT IN (s, n)), CHECK (i IN (1, 2.5)), CHECK (i = ANY (ARRAY[s, 1])),
    CHECK (n IN (1, 2, -3)), CHECK (n > '5'), CHECK (n < 5000000000), CHECK (n = ANY (ARRAY[1, 2])), CHECK (n > ALL ('{1,2}')),
    CHECK (i::numeric / 2 > 1), CHECK (i / 2 > 1), CHECK (i::bigint * i > 3), CHECK (i - (s - 1) > 0), CHECK (-i < 0), CHECK (@ i > 1),
    CHECK (i % 2 = 0 OR i ^ 2 > 8 AND NOT b), CHECK ((i > 0) = (s > 0)), CHECK (i & 1 = 1), CHECK (- (i + 1) * 2 < - -1), CHECK (i > 1.5),
    CHECK (r > 0), CHECK (r > 0.1), CHECK (r > '0.1'), CHECK (r IN (0.1, 2)), CHECK (f BETWEEN -90 AND 90.5), CHECK (f <> 'NaN'),
    CHECK (d >= 0), CHECK (d > -1.50), CHECK (round(d, 1) = d), CHECK (d::int > 1), CHECK (d::numeric(4, 0) > 1), CHECK (abs(d) < 1e3),
    CHECK (t LIKE '%@%'), CHECK (t NOT ILIKE 'a\_%'), CHECK (t LIKE 'a!%' ESCAPE '!'), CHECK (t SIMILAR TO '(a|b)%'), CHECK (t ~ '^\d+$'),
    CHECK (t IN ('a', 'b')), CHECK (t <> ''), CHECK (trim(t) = t), CHECK (trim(LEADING 'x' FROM t) = t), CHECK (t LIKE ANY (ARRAY['a%', 'b%'])),
    CHECK (substring(t FROM 1 FOR 2) = 'ab'), CHECK (position('@' IN t) > 1), CHECK (left(t, 1) || v <> 'x'), CHECK (char_length(t) < 9),
    CHECK (overlay(t PLACING 'x' FROM 1) <> t), CHECK (i::text <> t), CHECK (t::varchar(1) = 'a'),
    CHECK (v <> ''), CHECK (v IN ('a', 'b')), CHECK (v NOT IN ('a', 'b')), CHECK (v LIKE 'a%'), CHECK (length(v) > 0), CHECK (lower(v) = v),
    CHECK (coalesce(v, '') <> t), CHECK (coalesce(v, t, 'x') <> ''), CHECK (nullif(v, '') IS NOT NULL), CHECK (v = t),
    CHECK (c = 'a'), CHECK (c IN ('a', 'b')), CHECK (c::text = 'a '), CHECK (c = v), CHECK (c = t), CHECK (c ~ '^[a-z]'), CHECK (upper(c) = c),
    CHECK (b), CHECK (b IS NOT TRUE), CHECK (b = 'yes'), CHECK (NOT (b AND i IS NULL)), CHECK (b::int + 1 = 2), CHECK ((i IS NULL) <> (s IS NULL)),
    CHECK (i IS DISTINCT FROM 3), CHECK (v IS NOT DISTINCT FROM 'a'), CHECK (i IS DISTINCT FROM NULL), CHECK (num_nonnulls(i, t, v) = 1),
    CHECK (octet_length(y) = 2), CHECK (y <> 'ab'), CHECK (u <> '00000000-0000-0000-0000-000000000000'),
    CHECK (day > '2020-1-1'), CHECK (day + 1 > ts), CHECK (extract(YEAR FROM day) > 2000), CHECK (ts::date = day), CHECK (day <> 'infinity'),
    CHECK (date_trunc('day', ts) = ts), CHECK (ts + interval '1 year 2 months' > ts), CHECK (tz > '2020-01-01 00:00+02'),
    CHECK (tz2 - tz < '36 hours'), CHECK (tz AT TIME ZONE 'UTC' > ts), CHECK (span BETWEEN '1s' AND '1 day'),
    CHECK (jsonb_typeof(j) = 'object'), CHECK (j ? 'a'), CHECK (j ->> 'a' IN ('1', '2')), CHECK ((j -> 'a')::int > 0), CHECK (j @> '{"a":1}'),
    CHECK (j ?& ARRAY['a', 'b']), CHECK (j #>> '{a,b}' IS NULL), CHECK (ip << '192.0.2.0/24'), CHECK (family(net) = 4), CHECK (ip <<= net),
    CHECK (cardinality(ints) > 0), CHECK (0 < ALL (ints)), CHECK (ints[1] > 0), CHECK (ints[1:2] <> '{}'), CHECK (ints <@ ARRAY[1, 2]),
    CHECK (array_position(words, NULL) IS NULL), CHECK ('a' = ANY (words)), CHECK (v = ANY (codes)), CHECK (codes <@ ARRAY['a', 'b']::varchar[]),
    CHECK (array_length(words || t, 1) < 5), CHECK (ARRAY[mail::text] <@ words), CHECK (cardinality(mails) < 3), CHECK (tags[1] <> ''),
    CHECK (tone <> 'plain'), CHECK (tone IN ('plain', 'festive')), CHECK (tone::text LIKE 'p%'), CHECK (mood::queue.tone = tone),
    CHECK (mail <> 'a@b'), CHECK (mail IN ('a@b', 'b@c')), CHECK (lower(mail) = mail), CHECK (tags && '{a}'),
    CHECK (CASE WHEN b THEN i ELSE n END > 0), CHECK (CASE tone WHEN 'plain' THEN t IS NULL WHEN 'festive' THEN true END),
    CHECK (CASE v WHEN 'a' THEN 1 ELSE 2.5 END > i), CHECK (greatest(i, n, 0) < least(d, 10)),
    CONSTRAINT "Named Check" CHECK (true)
);
COMMENT ON TABLE queue.checks IS 'Two
lines.';
COMMENT ON COLUMN queue.checks."Mixed Case" IS 'Odd.';

CREATE TABLE queue.a_name_of_the_greatest_length_that_a_queue_can_b (
    größe_und_eine_sehr_lange_spalte_mit_ümläüten_äöü int CHECK (größe_und_eine_sehr_lange_spalte_mit_ümläüten_äöü > 0)
        CHECK (größe_und_eine_sehr_lange_spalte_mit_ümläüten_äöü < 9),
    id int NOT NULL, type text, range int, ctx int, err int, 名前 text
);
