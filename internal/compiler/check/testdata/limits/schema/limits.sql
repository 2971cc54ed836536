CREATE TABLE queue.llm (model text NOT NULL) WITH (kind = 'limit', rate = '500/m');
CREATE TABLE queue.seats () WITH (kind = limit_, global_concurrency = 4);
CREATE TABLE queue.places () WITH (kind = 'limit', global_concurrency = 4);
CREATE TABLE queue.nothing () WITH (kind = 'limit');
CREATE TABLE queue.odd (a text, b jsonb NOT NULL, c text NOT NULL DEFAULT '', UNIQUE (c)) WITH (kind = 'limit', rat = '1/s', key_rate = '1/s', lease = '1s');
CREATE TABLE queue.llm_key ();

CREATE TABLE queue.lacks () WITH (limited_by = 'llm, place, lacks, app.llm', on_finish = 'places');
CREATE TABLE queue.loose (model text, n integer) WITH (limited_by = 'llm cost n');
CREATE TABLE queue.other (model bigint NOT NULL, n numeric NOT NULL) WITH (limited_by = 'llm cost n, queue.LLM');
CREATE TABLE queue.costly (model text NOT NULL, n integer NOT NULL) WITH (limited_by = 'llm cost m, places cost n', secret = 'model');
CREATE TABLE queue.garbled () WITH (limited_by = 'llm costs n');
CREATE TABLE queue.keyless () WITH (fair = true);
