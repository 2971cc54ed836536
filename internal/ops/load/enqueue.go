package load

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/pg/txn"
)

// ErrUnknownOutcome means that either all of the messages were enqueued or none.
var ErrUnknownOutcome = errors.New("it is not known whether the messages were enqueued")

// Result is what became of a batch.
type Result struct {
	Enqueued   int // new messages
	Duplicates int // skipped, or put in place of their twins
	// The least and the greatest id of the new messages. Other producers' may lie between.
	FirstID, LastID int64
}

// Enqueue adds all of the messages or none. One that the database refuses comes as Problems.
func (b *Batch) Enqueue(ctx context.Context, pool *pgxpool.Pool, o Options) (Result, error) {
	if err := o.Check(b.queue); err != nil || b.count == 0 {
		return Result{}, err
	}
	tx, err := pool.BeginTx(ctx, pgx.TxOptions{IsoLevel: pgx.ReadCommitted})
	if err != nil {
		return Result{}, nothing(err)
	}
	rollback := func() {
		ctx, cancel := txn.UndoContext(ctx)
		defer cancel()
		_ = tx.Rollback(ctx) // does nothing once the transaction has ended
	}
	defer rollback()
	if err := o.JoinGroup(ctx, tx, b.queue); err != nil {
		return Result{}, nothing(err)
	}

	var total Result
	statement := newInsert(b.queue, o)
	err = b.chunks(func(chunk []message) error {
		added, err := statement.run(ctx, tx, chunk)
		if err != nil {
			rollback()
			return b.locate(ctx, txn.Pgx{Beginner: pool}, statement, chunk, err)
		}
		total.Enqueued += added.Enqueued
		total.Duplicates += len(chunk) - added.Enqueued
		total.FirstID, total.LastID = cmp.Or(total.FirstID, added.FirstID), max(total.LastID, added.LastID)
		if o.Progress != nil {
			o.Progress(total.Enqueued + total.Duplicates)
		}
		return nil
	})
	if err != nil {
		return Result{}, nothing(secrecyOf(b.queue).database(err))
	}
	if o.DryRun {
		return Result{Enqueued: total.Enqueued, Duplicates: total.Duplicates}, nil
	}
	if err := b.commit(ctx, tx); err != nil {
		return Result{}, err
	}
	return total, nil
}

func nothing(err error) error {
	if _, said := errors.AsType[*Problems](err); said {
		return err
	}
	return fmt.Errorf("nothing was enqueued: %w", err)
}

func (b *Batch) commit(ctx context.Context, tx pgx.Tx) error {
	var id string
	err := b.queue.Wake(ctx, tx)
	if err == nil {
		err = tx.QueryRow(ctx, "SELECT pg_current_xact_id()::text").Scan(&id)
	}
	if err != nil {
		return nothing(err)
	}
	// An interrupt from here on would only hide the outcome.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	if err = tx.Commit(ctx); err == nil {
		return nil
	}
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.SeverityUnlocalized == "ERROR" {
		return nothing(secrecyOf(b.queue).database(err))
	}
	return fmt.Errorf("%w, as the commit got no answer: %w; either all were or none, so before you try again, ask the database: SELECT pg_xact_status('%s')",
		ErrUnknownOutcome, err, id)
}
