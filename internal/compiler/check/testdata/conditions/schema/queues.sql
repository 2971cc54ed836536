CREATE TYPE queue.tone AS ENUM ('plain', 'festive');
CREATE TABLE queue.syntax (a integer) WITH (cancel_unless = 'a = ''1'' AND AND true');
CREATE TABLE queue.short (a integer) WITH (cancel_unless = 'a =');
CREATE TABLE queue.closes () WITH (cancel_unless = 'true) OR (true');
CREATE TABLE queue.opens () WITH (cancel_unless = '(true');
CREATE TABLE queue.two () WITH (cancel_unless = 'true; SELECT 1');
CREATE TABLE queue.quote () WITH (cancel_unless = 'true OR ''a');
CREATE TABLE queue.blank () WITH (cancel_unless = ' ');
CREATE TABLE queue.remark () WITH (cancel_unless = '-- later');
CREATE TABLE queue.list () WITH (cancel_unless = 'true, false');
CREATE TABLE queue.count (a integer) WITH (cancel_unless = E'a\n+ 1');
CREATE TABLE queue.tables () WITH (cancel_unless = $$
    EXISTS (SELECT FROM peeple)
    AND EXISTS (SELECT FROM invoices)
    AND EXISTS (SELECT FROM older)
    AND EXISTS (SELECT FROM syntax)
    AND EXISTS (SELECT FROM queue.invoices)
    AND EXISTS (SELECT FROM backlog)
    AND EXISTS (SELECT FROM (SELECT 1))
$$);
CREATE TABLE queue.columns (recipient text) WITH (cancel_unless = $sql$
    recipent <> ''
    AND old_name.recipient <> ''
    AND q_token IS NULL
    AND EXISTS (SELECT FROM people p WHERE p.mail = recipient AND p.age > 17 AND people.id = 1)
    AND EXISTS (SELECT FROM people JOIN orders o ON person_id = id)
    AND EXISTS (SELECT FROM people JOIN orders USING (email))
    AND EXISTS (SELECT FROM payers WHERE email = recipient)
    AND EXISTS (SELECT FROM people p, (SELECT p.id) sideways)
$sql$);
CREATE TABLE queue.types (recipient text, person bigint, tone queue.tone) WITH (cancel_unless = $$
    recipient
    AND recipient = person
    AND person LIKE '1%'
    AND person IN (1, 'two')
    AND tone = 'festiv'
    AND person IN (SELECT address FROM payers)
    AND person IN (SELECT * FROM payers)
    AND (SELECT count(*) FROM people WHERE plan = 'payed')
    AND EXISTS (SELECT FROM queue.syntax s WHERE s.q_state = 'running')
    AND recipient::citext IS NULL
    AND recipient::tone IS NULL
    AND recipient::queue.mood IS NULL
$$);
CREATE TABLE queue.forms (a integer) WITH (cancel_unless = $$
    a = $1
    AND a = @limit_
    AND a = sqlc.arg(most)
    AND max(a) > 1
    AND generate_series(1, a) > 1
    AND consents(a)
    AND lenght('a') > 1
    AND queue.consents(a)
    AND EXISTS (WITH gone AS (DELETE FROM people RETURNING id) SELECT FROM gone)
    AND EXISTS (SELECT id FROM people FOR SHARE)
$$);
