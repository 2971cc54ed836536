ALTER TABLE jobs.ship ALTER state SET NOT NULL, ALTER state SET DEFAULT 'held', SET (retain = '1w');
CREATE TABLE carrier (name text);
