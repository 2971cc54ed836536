CREATE TABLE future (id bigint) USING SOMETHING NEW;
CREATE TABLE member (id bigint);
DO $$ BEGIN
    CREATE TYPE mood AS ENUM ('calm');
    ALTER TABLE member ADD COLUMN tier integer;
END $$;
SELECT id INTO archive FROM member;
CREATE SCHEMA crm CREATE TABLE lead (id bigint);
