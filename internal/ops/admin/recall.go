package admin

import (
	"context"
	"fmt"

	"github.com/qgen-go/qgen/internal/control/gen"
	"github.com/qgen-go/qgen/internal/pg/txn"
)

// Recalling stores a change and, if store reports that it bears on messages which workers have put off, calls those back in
// the same transaction. It calls them back again after that, as workers go by the old terms until the change has committed.
func Recalling(ctx context.Context, db txn.DB, store func(gen.DBTX) (bool, error), recall func(gen.DBTX) error) error {
	var bears bool
	err := db.Atomically(ctx, func(db gen.DBTX) (err error) {
		if bears, err = store(db); err == nil && bears {
			err = recall(db)
		}
		return err
	})
	if err == nil && bears {
		err = db.Atomically(ctx, recall)
	}
	return err
}

// recall makes due the messages m that workers have put off, and of which a condition is true.
func (q *Queue) recall(ctx context.Context, db gen.DBTX, which string) error {
	if !q.defers() {
		return nil
	}
	for _, part := range q.Parts() {
		if _, err := db.Exec(ctx, fmt.Sprintf(`UPDATE %s AS m SET q_due_at = statement_timestamp(), q_deferred = false
WHERE %s AND m.q_deferred AND m.q_state = 'queued' AND m.q_due_at > statement_timestamp()`, q.Table(), and(part.pin, which))); err != nil {
			return err
		}
	}
	return q.Wake(ctx, db)
}
