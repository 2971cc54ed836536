package enqueue

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/qgen-go/qgen/framework/internal/codec"
	"github.com/qgen-go/qgen/framework/internal/statement"
	"github.com/qgen-go/qgen/internal/txn"
)

// Store returns a message in the form in which a schedule or a group keeps it:
// JSON with the text of each value by column, which outlasts a new column. A
// trial that is rolled back finds now what would otherwise fail unattended.
func (q *Queue[P]) Store(ctx context.Context, db txn.DB, params P) ([]byte, error) {
	args, err := q.arguments(Options{})
	if err == nil {
		err = q.add(&args, new(codec.Row), &params)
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
	return json.Marshal(values)
}

// Restore adds a message that Store returned.
func (q *Queue[P]) Restore(ctx context.Context, db statement.DB, stored []byte, options Options) error {
	args, err := q.arguments(options)
	if err != nil {
		return err
	}
	var values map[string]string
	if err := json.Unmarshal(stored, &values); err != nil {
		return fmt.Errorf("read the stored message: %w", err)
	}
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
