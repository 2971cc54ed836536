CREATE TABLE queue.send_email (payload jsonb);
