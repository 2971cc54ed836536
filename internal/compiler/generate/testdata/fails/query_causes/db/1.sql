CREATE TABLE member (email text NOT NULL, plan text NOT NULL);
CREATE TABLE future (id bigint) USING SOMETHING NEW;
DO $$ BEGIN ALTER TABLE member ADD COLUMN tier integer; END $$;
CREATE VIEW backlog AS SELECT email FROM queue.offer;
