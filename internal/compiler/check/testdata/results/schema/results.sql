CREATE DOMAIN queue.code AS varchar(3);
CREATE TYPE queue.empty AS ();
CREATE TYPE queue.receipt AS (
    code queue.code,
    price money,
    inner_one queue.empty,
    sorted text COLLATE "C",
    a_b int,
    "A b" int,
    a_b int,
    "?" int,
    a_name_that_fits_a_column_but_not_one_with_the_prefix_1 int
);
CREATE TYPE queue.client AS (a int);
CREATE TYPE public.theirs AS (a int);
CREATE TABLE queue.a () WITH (retain = '1h', result = 'receipt');
CREATE TABLE queue.b () WITH (retain = '1h', result = 'queue.reciept');
CREATE TABLE queue.c () WITH (retain = '1h', result = 'code');
CREATE TABLE queue.d () WITH (retain = '1h', result = 'public.theirs');
CREATE TABLE queue.e () WITH (retain = '1h', result = 'client', cancel_unless = 'NULL::queue.client IS NULL');
