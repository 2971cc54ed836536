-- The provider's quota, in tokens. Both queues below draw on it.
CREATE TABLE queue.provider () WITH (kind = 'limit', rate = '2000/s', global_concurrency = 20);

-- One document of a tenant's import. Tenants take turns, each by the weight of its plan.
CREATE TABLE queue.summarise (
    tenant text    NOT NULL,
    tokens integer NOT NULL CHECK (tokens > 0)
) WITH (key = 'tenant', fair = true, limited_by = 'provider cost tokens');

-- A question that someone is waiting to have answered.
CREATE TABLE queue.answer (
    tokens integer NOT NULL CHECK (tokens > 0)
) WITH (limited_by = 'provider cost tokens');
