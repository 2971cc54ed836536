package integration

import (
	"strings"
	"testing"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func TestWorkerLogsAndStoresNoSecret(t *testing.T) {
	r := newRig(t)
	// The condition cannot read the first, the follow-up of the second is refused, and Go cannot hold the third's date.
	r.Exec(`CREATE FUNCTION tell() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE check_violation USING MESSAGE = NEW.card; END $$;
		CREATE TRIGGER tell BEFORE INSERT ON queue.payment_note FOR EACH ROW WHEN (NEW.user_id = 2) EXECUTE FUNCTION tell();
		INSERT INTO queue.payment (user_id, card, expires) VALUES (-1, 'tok_a', NULL), (2, 'tok_b', NULL), (3, 'tok_c', 'infinity')`)
	stop := work(r, framework.Config{}, succeed[gen.Payment])
	r.untilDrained("payment")
	r.Must(stop())
	_, refusal := r.client.PaymentNote.Enqueue(r.Context(), gen.PaymentNoteParams{UserID: 2, Card: "tok_d"})
	r.expectError(refusal, "SQLSTATE 23514")

	stored := scalar[string](r, "SELECT string_agg(q_errors::text, ' ') FROM queue.payment")
	for _, want := range []string{"SQLSTATE 22P02", "has no on_finish message", `column \"expires\"`} {
		if !strings.Contains(stored, want) {
			t.Errorf("the errors lack %s: %s", want, stored)
		}
	}
	if all := stored + r.log.String() + refusal.Error(); strings.Contains(all, "tok_") || strings.Contains(all, "infinity") {
		t.Errorf("a secret is shown: %s", all)
	}
}

func TestEraseEverywhere(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.payment (user_id, card) VALUES (42, 'a'), (43, 'b'); INSERT INTO queue.payment_note VALUES (42, 'a')")
	where := gen.PaymentWhere{UserID: new(int64(42))}
	_, err := r.client.Payment.EraseEverywhere(r.Context(), gen.PaymentWhere{})
	r.expectError(err, "at least one column")
	_, err = r.client.Payment.EraseEverywhere(r.Context(), where, "paymnet")
	r.expectError(err, "no such queue")
	_, err = r.client.WithTx(r.begin("SELECT 1")).Payment.EraseEverywhere(r.Context(), where)
	r.expectError(err, "in no transaction")
	for _, except := range [][]string{{gen.PaymentNoteQueue}, nil} {
		if n, err := r.client.Payment.EraseEverywhere(r.Context(), where, except...); n != 1 || err != nil {
			t.Errorf("without %q: erased %d: %v", except, n, err)
		}
	}
	r.expect("{43}", "SELECT array_agg(user_id) FROM queue.payment")
}
