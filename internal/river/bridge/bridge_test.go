package bridge

import (
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	for key, want := range map[string]string{
		"user_id": "user_id", "UserID": "user_id", "userIDs": "user_ids", "HTTPStatus": "http_status", "$ref": "ref",
		"q_id": "qid", "xmin": "xmin_", "Größe": "größe", "2fa": "2fa", "a.b-c": "a_b_c",
	} {
		if got := Column(key); got != want || Fold(got) != Fold(key) {
			t.Errorf("Column(%q) = %q, want %q", key, got, want)
		}
	}
	for kind, want := range map[string]string{
		"send_email": "send_email", "billing.ChargeCard": "billing_charge_card", "3d-render": "job_3d_render", "migrate": "job_migrate",
		"new_client": "job_new_client", "with_receipt": "job_with_receipt", "withdraw": "withdraw",
		"q_a_q_b": "qa_qb", "日本": "job", "../../x": "x", strings.Repeat("ab_", 30): strings.Repeat("ab_", 14) + "ab",
	} {
		if got := Queue(kind); got != want {
			t.Errorf("Queue(%q) = %q, want %q", kind, got, want)
		}
	}
}
