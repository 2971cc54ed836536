package enqueue

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/internal/nodes"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/framework/internal/trip"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// Nodes is a client's ways to the nodes of Citus.
type Nodes struct {
	*nodes.Directory[*pgxpool.Pool]
	coordinator *pgxpool.Pool
}

// FollowNodes returns those of a pool's cluster, which last until ctx ends.
func FollowNodes(ctx context.Context, pool *pgxpool.Pool, namespace string, options nodes.Options) *Nodes {
	return &Nodes{nodes.Follow(ctx, nodes.Settings[*pgxpool.Pool]{
		Options: options, Namespace: namespace, Log: slog.Default(), Like: pool,
		Coordinator: func(ctx context.Context, steps ...trip.Step) error { return trip.Read(ctx, pool, steps...) },
		Open:        func(config *pgxpool.Config) (*pgxpool.Pool, error) { return pgxpool.NewWithConfig(ctx, config) },
	}), pool}
}

// errNotDirect says that nothing has been added, and that the call is to go through the coordinator.
var errNotDirect = errors.New("no node took the messages")

// direct is one call outside a transaction, whose messages go straight to a node.
//
// Their ids still come from the coordinator. Each node would draw from a range of its own, and a key's order is that of its ids.
type direct struct {
	queue       *Queue
	coordinator txn.DB
	node        *nodes.Node[*pgxpool.Pool]
	shards      []int32           // of the node, among which messages may be spread
	spare       []int64           // an id that has been drawn
	added       []statement.Added // whose shards are to be woken
}

// directly reports whether a call can go to a node.
func (q *Queue) directly(db txn.DB) bool { return q.Nodes != nil && !db.InTransaction() }

// toNode makes a call to any node. It takes its connection to the coordinator first. Later
// it holds locks on the node, and the pool could be full of callers that wait for those.
func (q *Queue) toNode(ctx context.Context, call func(*direct) ([]Receipt, error)) ([]Receipt, error) {
	d := &direct{queue: q}
	if d.node, d.shards = q.Nodes.Any(q.Name, q.Shards); d.node == nil {
		return nil, errNotDirect
	}
	conn, err := q.Nodes.coordinator.Acquire(ctx)
	if err != nil {
		return nil, err
	}
	defer conn.Release()
	d.coordinator = txn.Pgx{Beginner: conn.Conn()}
	return call(d)
}

// one adds the message in args, on the node that holds its shard.
func (d *direct) one(ctx context.Context, args statement.Enqueue) (receipts []Receipt, err error) {
	q := d.queue
	if place := q.Statements.Place; place != nil {
		placed, err := place(ctx, d.coordinator, args)
		if err != nil {
			return nil, err
		}
		d.node, d.shards, d.spare = q.Nodes.Holder(q.Name, placed.Shard), []int32{placed.Shard}, []int64{placed.ID}
	}
	if q.Statements.AddOne == nil {
		return d.many(ctx, func(send func(statement.Enqueue) error) error { return send(args) })
	}
	ids, err := d.draw(ctx, 1)
	if err != nil {
		return nil, err
	}
	args.IDs, args.Shards = ids, []int32{d.shards[rand.IntN(len(d.shards))]}
	err = d.on(ctx, func(conn *pgx.Conn) (committing bool, err error) {
		d.added, err = q.Statements.AddOne(ctx, txn.Pgx{Beginner: conn}, args)
		return true, err
	})
	if err != nil {
		return nil, err
	}
	return receiptsOf(idsOf(d.added), 1)
}

// many adds all the chunks that it is given, or none. The node passes on those messages that belong to others, and commits with them.
func (d *direct) many(ctx context.Context, chunks func(send func(statement.Enqueue) error) error) (receipts []Receipt, err error) {
	err = d.on(ctx, func(conn *pgx.Conn) (committing bool, err error) {
		err = pgx.BeginTxFunc(ctx, conn, pgx.TxOptions{IsoLevel: pgx.ReadCommitted}, func(tx pgx.Tx) error {
			err := txn.Within(ctx, conn, func() error {
				return chunks(func(args statement.Enqueue) error {
					more, err := d.send(ctx, tx, args)
					receipts = append(receipts, more...)
					return err
				})
			})
			committing = err == nil
			return err
		})
		return committing, err
	})
	return receipts, err
}

// on runs do on the node, and then wakes the workers. It returns errNotDirect if it is certain that nothing was committed.
func (d *direct) on(ctx context.Context, do func(*pgx.Conn) (committing bool, err error)) error {
	if d.node == nil {
		return errNotDirect
	}
	var committing bool
	conn, err := d.node.Conns.Acquire(ctx)
	lost := err != nil
	if err == nil {
		defer conn.Release()
		committing, err = do(conn.Conn())
		lost = conn.Conn().IsClosed()
	}
	if err == nil {
		_ = shardsOf(d.queue).wake(ctx, d.coordinator, d.added) // they are committed, and a poll will find them
		return nil
	}
	if lost && ctx.Err() == nil {
		d.node.Lost(err)
	}
	// A node that has passed a statement on reports its cancellation although the other may have committed.
	if ctx.Err() != nil || committing && (trip.InDoubt(trip.Relayed(err)) || trip.TimedOut(err)) {
		return err
	}
	return errNotDirect
}

func (d *direct) draw(ctx context.Context, count int32) (ids []int64, err error) {
	if ids, d.spare = d.spare, nil; len(ids) == int(count) {
		return ids, nil
	}
	return d.queue.Statements.Draw(ctx, d.coordinator, count)
}

// send adds one chunk.
func (d *direct) send(ctx context.Context, tx statement.DB, args statement.Enqueue) (_ []Receipt, err error) {
	s := &d.queue.Statements
	if s.Twins != nil {
		return d.queue.insert(ctx, tx, args, func(ctx context.Context, db statement.DB, args statement.Enqueue) (_ []statement.Placed, err error) {
			if args.IDs, err = d.draw(ctx, args.Count); err != nil {
				return nil, err
			}
			added, err := s.Add(ctx, db, args)
			d.added = append(d.added, added...)
			return placedAmong(args.IDs, idsOf(added)), err
		})
	}
	if args.IDs, err = d.draw(ctx, args.Count); err != nil {
		return nil, err
	}
	args.Shards = d.shards
	taken, err := s.Put(ctx, tx, args)
	if err != nil {
		return nil, err
	}
	touched := d.shards
	if !s.Spreads {
		touched = d.queue.Shards
	}
	for _, shard := range touched {
		d.added = append(d.added, statement.Added{Shard: shard})
	}
	return receiptsOf(args.IDs[:taken], int(args.Count))
}
