CREATE TYPE queue.tone AS ENUM ('plain', 'loud');
CREATE TABLE queue.mail (n int NOT NULL, tone queue.tone NOT NULL DEFAULT 'plain', memo text NOT NULL DEFAULT 'none') WITH (retain = '1h');
CREATE TABLE queue.sms (n int NOT NULL);
