CREATE TABLE queue.job (n int NOT NULL) WITH (retain = '1h');
