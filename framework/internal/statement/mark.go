package statement

import (
	"context"
	"fmt"
	"math"
)

// mark tells the transaction of one attempt from any other's.
func mark(id, token int64) int64 { return (token ^ id) & math.MaxInt32 }

// MarkTransaction is SQL that lets other workers find the transaction of an attempt. Nobody waits for its lock.
func MarkTransaction(id, token int64) string {
	return fmt.Sprintf(markSQL, mark(id, token))
}

const markSQL = "SELECT pg_advisory_xact_lock_shared(1902601587, %v)"

var markPrepared = fmt.Sprintf(markSQL, "$1::integer")

// Mark runs MarkTransaction as a statement that can be prepared.
func Mark(ctx context.Context, db DB, id, token int64) error {
	_, err := db.Exec(ctx, markPrepared, mark(id, token))
	return err
}

// Marks lists the marks of some attempts.
func Marks(attempts Fence) []int64 {
	marks := make([]int64, len(attempts.IDs))
	for i, id := range attempts.IDs {
		marks[i] = mark(id, attempts.Tokens[i])
	}
	return marks
}
