CREATE TYPE queue.tone AS ENUM ('plain');
CREATE TABLE queue.mail (n int NOT NULL, tone queue.tone NOT NULL DEFAULT 'plain');
