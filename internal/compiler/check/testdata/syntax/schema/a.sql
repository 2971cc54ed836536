CREATE TYPE queue.tone AS ENUM ('plain' 'festive');

-- Größe: columns count characters.
CREATE TABLE queue.größe (ä text,);
CREATE TABLE queue.keyword (limit int);
CREATE TABLE queue.unquoted (a int) WITH (timeout = 5m);
CREATE TABLE queue.unended (a int)
CREATE TABLE queue.next (a int);
CREATE TABLE queue.unclosed (a int;

-- Neither of these is reported: their declarations are above.
CREATE TABLE queue.fine (tone queue.tone);
ALTER TABLE queue.keyword ADD CHECK (true);
