CREATE TYPE queue.template AS ENUM ('welcome', 'digest');

-- What the mail provider answered.
CREATE TYPE queue.sent AS (message_id text);

-- An email to one person.
CREATE TABLE queue.send_email (
    user_id   bigint         NOT NULL,
    recipient text           NOT NULL,
    template  queue.template NOT NULL,
    -- The values that the template is filled with.
    data      jsonb          NOT NULL DEFAULT '{}'
) WITH (priorities = 2, result = 'queue.sent', retain = '1h');
