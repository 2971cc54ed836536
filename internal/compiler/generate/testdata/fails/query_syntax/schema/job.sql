CREATE TABLE queue.job (n int);
