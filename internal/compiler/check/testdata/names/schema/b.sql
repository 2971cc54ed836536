CREATE TABLE queue.send_params ();
CREATE TABLE queue.login ();
CREATE TYPE queue.tone AS ENUM ('plain');
CREATE TYPE queue.handlers AS ENUM ('a');
CREATE TABLE queue.send ();
CREATE DOMAIN queue.columns AS int;
