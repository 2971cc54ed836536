CREATE TABLE queue.columns (
    a bigint REFERENCES public.account,
    b bigint GENERATED ALWAYS AS IDENTITY,
    c bigint GENERATED ALWAYS AS (a + 1) STORED,
    d text COLLATE "C",
    e text STORAGE EXTERNAL COMPRESSION lz4,
    f int PRIMARY KEY,
    g int UNIQUE DEFERRABLE,
    h int NULL NOT NULL,
    i int DEFAULT 1 DEFAULT 2,
    j int CONSTRAINT present NOT NULL,
    a text,
    LIKE public.account,
    EXCLUDE (a WITH =),
    CHECK (a > 0) NOT VALID,
    CHECK (a > 1) NO INHERIT,
    CONSTRAINT same CHECK (a > 2),
    CONSTRAINT same CHECK (a > 3)
);
CREATE UNLOGGED TABLE queue.unlogged (a int);
CREATE TEMP TABLE queue.temporary (a int);
CREATE TABLE queue.parted (a int) PARTITION BY RANGE (a);
CREATE TABLE queue.child (a int) INHERITS (public.account);
CREATE TABLE queue.typed OF public.address;
CREATE TABLE queue.placed (a int) USING columnar TABLESPACE fast;
CREATE DOMAIN queue.sorted AS text COLLATE "C";
