-- A greeting for one person.
CREATE TABLE queue.greet (
    name     text NOT NULL CHECK (name <> ''),
    greeting text NOT NULL DEFAULT 'Hello'
) WITH (max_attempts = 5);
