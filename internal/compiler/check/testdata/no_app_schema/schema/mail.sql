CREATE TABLE queue.mail (email text) WITH (cancel_unless = 'email IN (SELECT email FROM subscribers)');
