-- +goose Up
CREATE EXTENSION citext;
CREATE TYPE state AS ENUM ('new', 'payed');
CREATE TYPE unused AS ENUM ('client');
CREATE DOMAIN sku AS text COLLATE "C" CHECK (is_sku(VALUE));
CREATE DOMAIN price AS money;
CREATE TABLE orders (id serial PRIMARY KEY, state state) -- with a comment
; CREATE INDEX ON orders (state);
-- +goose StatementBegin
CREATE FUNCTION is_sku(text) RETURNS bool AS $body$ BEGIN RETURN true; END $body$ LANGUAGE plpgsql;
-- +goose StatementEnd
COPY orders FROM stdin;
1	it's; not SQL
\.
CREATE RULE r AS ON DELETE TO orders DO (NOTIFY a; NOTIFY b);
NOT EVEN SQL;
CREATE SCHEMA billing;

-- +goose Down
DROP TABLE orders;
DROP TYPE state;
