CREATE TYPE queue.paid AS (id text);
CREATE TABLE queue.once (n bigint PRIMARY KEY);
CREATE TABLE queue.wide () WITH (shards = 2);
CREATE TABLE queue.answer () WITH (result = 'queue.paid', on_finish = 'sink');
CREATE TABLE queue.sink ();

CREATE TABLE queue.empty () WITH (steps = '');
CREATE TABLE queue.dangling () WITH (steps = 'a, b,');
CREATE TABLE queue.no_commas () WITH (steps = 'a b c d');
CREATE TABLE queue.twice () WITH (steps = 'a', signals = 'a');
CREATE TABLE queue.odd_name () WITH (steps = '"a b"');
CREATE TABLE queue.kept () WITH (signals = 'checkpoint');
CREATE TABLE queue.typed_timer () WITH (steps = 'nap queue.paid timer');
CREATE TABLE queue.misspelled () WITH (steps = 'a transactionl, b queue.payd, c text', checkpoint = 'queue.none');
CREATE TABLE queue.methods () WITH (steps = 'at, await_go', signals = 'go');
CREATE TABLE queue.parent () WITH (children = 'once, wide, answer, snk, public.users');
CREATE TABLE queue.parent_run ();
