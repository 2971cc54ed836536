package integration

import (
	"context"
	"errors"
	"testing"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// endByNumber leaves the messages 1 to 4 done, dead, unknown and cancelled.
func endByNumber(_ context.Context, job *framework.Job[gen.Charge]) error {
	return []error{nil, framework.Fail(errors.New("declined")), errors.New("no answer"), framework.Cancel(nil)}[job.Message.N-1]
}

const alerts = "SELECT string_agg(n || ' ' || final_state || ': ' || left(final_error, 16), ', ' ORDER BY n) FROM queue.alert"

func TestOnFailureHearsOnlyOfDeadAndUnknown(t *testing.T) {
	r := newRig(t)
	r.fill("charge", 4)
	// Its worker died after the claim.
	r.Exec("INSERT INTO queue.charge (n, q_token, q_leased_until, q_attempt, q_claimed) VALUES (5, 1, now() - interval '1h', 1, true)")
	r.run(buildFor(r, r.Pool, framework.Config{}, gen.ChargeHandlerFunc(endByNumber)))
	r.untilDrained("charge")
	r.expect("2 dead: declined, 3 unknown: no answer, 5 unknown: the lease lapsed", alerts)
	r.expect("done dead unknown cancelled unknown", "SELECT string_agg(final_state, ' ' ORDER BY n) FROM queue.alert_log")
}

func TestOneRefusedFollowUpLeavesTheOther(t *testing.T) {
	r := newRig(t)
	r.Exec("ALTER TABLE queue.alert ADD CHECK (n <> 3); ALTER TABLE queue.alert_log ADD CHECK (n > 2)")
	r.fill("charge", 4)
	r.run(buildFor(r, r.Pool, framework.Config{}, gen.ChargeHandlerFunc(endByNumber)))
	r.untilDrained("charge")
	r.expect("1 unknown: its handler succ, 2 dead: declined; it has", alerts)
	r.expect("3 4", "SELECT string_agg(n::text, ' ' ORDER BY n) FROM queue.alert_log")
	r.expect("true", "SELECT q_errors::text LIKE '%no answer; it has no on_failure message%' FROM queue.charge WHERE n = 3")
}
