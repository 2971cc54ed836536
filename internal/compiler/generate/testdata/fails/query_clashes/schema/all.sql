CREATE TABLE queue.note (body text);

CREATE TABLE login (id bigint NOT NULL, seen_at integer, "seenAt" timestamptz);
CREATE TABLE queries (id bigint NOT NULL, email text NOT NULL, err text NOT NULL);
CREATE TABLE find_row (a integer, b integer);
CREATE TYPE mood AS ENUM ('in_flight', 'inFlight');
CREATE TABLE pilot (mood mood NOT NULL, born timestamptz NOT NULL);
