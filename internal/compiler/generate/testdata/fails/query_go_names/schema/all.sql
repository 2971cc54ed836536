CREATE TABLE queue.note ("2fa" text);
