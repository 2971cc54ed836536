CREATE TABLE queue.a (mood mood);
CREATE TABLE queue.b () WITH (cancel_unless = 'EXISTS (SELECT FROM future)');
CREATE TABLE queue.c () WITH (cancel_unless = 'EXISTS (SELECT FROM member m WHERE m.tier > 0)');
CREATE TABLE queue.d () WITH (cancel_unless = 'EXISTS (SELECT FROM archive, crm.lead, unheard_of)');
CREATE TABLE queue.e (n integer, m integer GENERATED ALWAYS AS (n) VIRTUAL);
