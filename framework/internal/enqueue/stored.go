package enqueue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/codec"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/pg/txn"
	"github.com/qgen-go/qgen/internal/store/row"
)

// Store returns a message in the form in which a schedule or a group keeps it:
// JSON with the text of each value by column, which outlasts a new column. A
// trial that is rolled back finds now what would otherwise fail unattended.
func (q *Queue) Store(ctx context.Context, db txn.DB, message *codec.Row) ([]byte, error) {
	return q.store(ctx, db, message, Options{})
}

func (q *Queue) store(ctx context.Context, db txn.DB, message *codec.Row, options Options) ([]byte, error) {
	args, err := q.arguments(Options{Metadata: options.Metadata})
	if err == nil {
		err = add(&args, message)
	}
	if err != nil {
		return nil, err
	}
	err = txn.Trial(ctx, db, func(db statement.DB) error {
		_, err := q.send(ctx, db, args)
		return err
	})
	if err != nil {
		return nil, err
	}
	values := map[string]string{}
	for i, column := range args.Columns {
		if column[0].Valid {
			values[q.Columns[i]] = column[0].String
		}
	}
	if args.Metadata != "" {
		values[row.MetadataColumn] = args.Metadata
	}
	return json.Marshal(values)
}

// Restore adds a message that Store returned.
func (q *Queue) Restore(ctx context.Context, db statement.DB, stored []byte, options Options) error {
	args, err := q.arguments(options)
	if err != nil {
		return err
	}
	var values map[string]string
	if err := json.Unmarshal(stored, &values); err != nil {
		return fmt.Errorf("read the stored message: %w", err)
	}
	args.Metadata = values[row.MetadataColumn] // a queue that no longer declares it has no such parameter
	delete(values, row.MetadataColumn)
	for _, name := range q.Columns {
		text, given := values[name]
		args.Columns = append(args.Columns, []pgtype.Text{{String: text, Valid: given}})
		delete(values, name)
	}
	if len(values) > 0 {
		return fmt.Errorf("the stored message has the columns %q, which this code does not know; it waits for newer code", slices.Sorted(maps.Keys(values)))
	}
	args.Count, args.Notify = 1, q.Notices.Due()
	_, err = q.send(ctx, db, args)
	return err
}

// Completion is a message for a group to keep.
type Completion struct {
	namespace, queue string
	store            func(context.Context, txn.DB) ([]byte, error)
}

// Completion prepares one. It gets its metadata when it is stored, and only for that does the hook hear of it.
func (q *Queue) Completion(message *codec.Row) Completion {
	return Completion{q.Namespace, q.Name, func(ctx context.Context, db txn.DB) (stored []byte, err error) {
		if !q.Metadata {
			return q.Store(ctx, db, message)
		}
		err = q.Hooked(ctx, 1, Options{}, func(ctx context.Context, options Options) error {
			stored, err = q.store(ctx, db, message, options)
			return err
		})
		return stored, err
	}}
}

// Store is that of its queue, which has to be in the namespace.
func (c Completion) Store(ctx context.Context, db txn.DB, namespace string) (queue string, message []byte, err error) {
	if c.namespace != namespace {
		return "", nil, errors.New("the completion must come from the Completion method of one of this client's queues")
	}
	if message, err = c.store(ctx, db); err != nil {
		err = fmt.Errorf("its completion for %s: %w", c.queue, err)
	}
	return c.queue, message, err
}
