CREATE TABLE queue.ship () WITH (
    cancel_unless = 'EXISTS (SELECT FROM box b, lid l WHERE b.area > b.virtual + l.twice AND b.enforced AND l.period IS NULL)'
);
