-- +goose Up
CREATE TYPE plan AS ENUM ('free', 'paid');
CREATE TABLE customers (
    id     bigserial PRIMARY KEY,
    email  text NOT NULL,
    plan   plan NOT NULL,
    joined timestamp with time zone NOT NULL DEFAULT '2020-02-02 00:00:00+00',
    credit numeric(8, 2)
);
