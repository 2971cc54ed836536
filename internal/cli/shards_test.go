package cli

import (
	"strings"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

func TestCommandsOnShards(t *testing.T) {
	t.Parallel()
	d := deskAt(t, pgtest.Sharded(t))
	operator := d.as("operator")
	operator.expect(`enqueue wide --data [{"n":1},{"n":2}] --yes`, 0, "Enqueued 2")
	operator.expect(`enqueue wide_serial --data [{"account":"a","n":1},{"account":"a","n":2},{"account":"b","n":1},{"account":"a","n":1}] --yes`, 0, "Enqueued 3", "Skipped 1")
	d.sql("UPDATE queue.wide_serial SET q_state = 'dead', q_stage = 2 WHERE q_id = 1")
	operator.expect("status wide_serial --json", 0, `"ready": 2`, `"dead": 1`)
	operator.expect("list wide_serial --where account=b", 0, "ready")
	operator.expect("list wide_serial --where account=a --where n=2 --json", 0, `"n": 2`)
	operator.expect("show wide_serial 1", 0, "dead")
	if out := operator.expect("doctor", 1, "account=a", "1 dead message"); strings.Contains(out, "could not check") {
		t.Error(out)
	}
	operator.expect("retry wide_serial 1", 0)
	operator.expect("cancel wide_serial --where n=1 --yes", 0, "2 messages")
	plantest.Expect(t, d.pool, "SELECT q_state::text FROM queue.wide_serial ORDER BY q_id", "cancelled", "queued", "cancelled")
}
