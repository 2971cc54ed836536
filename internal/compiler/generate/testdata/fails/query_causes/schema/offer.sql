CREATE TABLE queue.offer (email text NOT NULL, plan text NOT NULL);
