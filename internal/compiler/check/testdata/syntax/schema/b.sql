\i other.sql
CREATE TABLE queue.checked (a intt);
CREATE TABLE queue.open (a text DEFAULT 'never closed);
CREATE TABLE queue.lost (a int);
