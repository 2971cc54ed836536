CREATE TABLE box (
    id bigint NOT NULL CHECK (id > 0) NOT ENFORCED,
    area integer GENERATED ALWAYS AS ((id + 1) * 2) VIRTUAL NOT NULL,
    virtual integer GENERATED ALWAYS AS (id),
    enforced boolean CHECK (enforced) ENFORCED,
    period tstzrange,
    PRIMARY KEY (id, period WITHOUT OVERLAPS)
);
CREATE TABLE lid (id bigint REFERENCES box NOT ENFORCED, period tstzrange);
ALTER TABLE lid ADD COLUMN twice bigint GENERATED ALWAYS AS (id * 2),
    ADD FOREIGN KEY (id, PERIOD period) REFERENCES box (id, PERIOD period);
