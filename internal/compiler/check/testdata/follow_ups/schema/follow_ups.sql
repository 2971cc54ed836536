CREATE DOMAIN queue.code AS text;
CREATE TYPE queue.receipt AS (shared text, cost integer);
CREATE TABLE queue.source (
    shared text, big bigint, long varchar(9), exact numeric(6, 2), plain text, maybe text, list text[], checked int, same int CHECK (same > 0),
    small smallint, short varchar(2), fine numeric(4, 1), coded queue.code, stamp timestamptz(3)
) WITH (result = 'receipt', on_finish = 'queue.target');
CREATE TABLE queue.target (
    shared text, big integer, long varchar(8), exact numeric(7, 3), plain queue.code, maybe text NOT NULL DEFAULT '', list text,
    checked int CHECK (checked > 0), same int CHECK (same > 0),
    small bigint, short text, fine numeric(5, 1), coded text, stamp timestamptz,
    cost integer NOT NULL, message_id integer, final_state varchar(4), final_error text NOT NULL, missing text NOT NULL
);
CREATE TABLE queue.typo () WITH (on_finish = 'targit');
CREATE TABLE queue.outside () WITH (on_finish = 'public.target');
CREATE TABLE queue.itself () WITH (on_finish = 'itself');
CREATE TABLE queue.ping () WITH (on_finish = 'pong');
CREATE TABLE queue.pong () WITH (on_finish = 'ping');
CREATE TABLE queue.debounced (message_id bigint PRIMARY KEY) WITH (on_duplicate = 'replace');
CREATE TABLE queue.bouncing () WITH (on_finish = 'debounced');

-- on_failure has the rules of on_finish, but its final_error is never NULL.
CREATE TABLE queue.told (final_error text NOT NULL);
CREATE TABLE queue.tells () WITH (on_failure = 'told');
CREATE TABLE queue.tells_of_all () WITH (on_finish = 'told');
CREATE TABLE queue.heard ();
CREATE TABLE queue.tells_twice () WITH (on_finish = 'heard', on_failure = 'heard');
CREATE TABLE queue.there () WITH (on_finish = 'heard', on_failure = 'back_again');
CREATE TABLE queue.back_again () WITH (on_finish = 'there');
