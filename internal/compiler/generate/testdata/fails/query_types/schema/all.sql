CREATE TABLE queue.note (body text);

CREATE TABLE sale (id bigint NOT NULL, price numeric(8, 2) NOT NULL, count integer NOT NULL, weight real, took interval, at timestamptz NOT NULL);
