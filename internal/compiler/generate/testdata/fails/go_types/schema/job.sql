CREATE TABLE queue.job (a bigint, b text, c jsonb, d text, e text, f text, g text[], h text, i text);
