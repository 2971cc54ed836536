package dashboard_test

import (
	"net/http"
	"testing"

	"github.com/qgen-go/qgen/framework/dashboard"
)

func TestPagesShowNoSecret(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.exec(`INSERT INTO queue.payment (user_id, card) VALUES (77123, 'tok_a');
		INSERT INTO qgen.schedules (namespace, name, schedule, cron, time_zone, message, next_at, version)
		VALUES ('queue', 'payment', 'monthly', '@monthly', 'UTC', '{"user_id": "77123", "card": "tok_a"}', now(), 1)`)
	v.await("/q/queue/payment", "77123").shows(http.StatusOK, "secret").lacks("tok_", "column:card")
	v.get("/q/queue/payment/m/1").shows(http.StatusOK, "77123", "secret").lacks("tok_")
	v.get("/schedules").shows(http.StatusOK, "card=(secret) user_id=77123").lacks("tok_")
	v.get("/q/queue/payment?where=card~t").shows(http.StatusBadRequest, "is secret").lacks("77123")
	v.get("/q/queue/payment/confirm?action=purge&state=ready&where=card~t").shows(http.StatusBadRequest, "is secret")
}

func TestMessagePageHasMetadata(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.exec(`INSERT INTO queue.alert_log (n, final_state, q_metadata) VALUES (1, '', '{"tenant": "<b>acme"}')`)
	v.get("/q/queue/alert_log/m/1").shows(http.StatusOK, "Metadata", "tenant", "acme").lacks("<b>acme")
}
