CREATE TABLE queue."SendEmail" ();
CREATE TABLE queue.a_name_that_is_longer_than_the_forty_eight_bytes_allowed ();
CREATE TABLE queue.mail_q_due ();
CREATE TYPE queue.q_state AS ENUM ('a');
CREATE TABLE queue.columns (
    q_id int,
    xmin int,
    "?" int,
    "tab	bed" int,
    U&"d\0061ta" int,
    a_column_name_so_long_that_postgresql_would_cut_it_without_a_word int,
    user_id int,
    "user id" int,
    CONSTRAINT q_valid CHECK (true),
    CONSTRAINT columns_q_pkey CHECK (true)
);
CREATE TABLE queue.client ();
CREATE TABLE queue.new ();
CREATE TABLE queue.with_tx ();
CREATE TABLE queue.send ();
CREATE TABLE queue.log_in ();
CREATE TABLE queue.tone_plain ();
