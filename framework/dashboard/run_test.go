package dashboard_test

import (
	"net/http"
	"net/url"
	"testing"

	"github.com/qgen-go/qgen/framework/dashboard"
)

func TestARunIsShownAndMended(t *testing.T) {
	v := visit(t, dashboard.Options{})
	v.exec(`INSERT INTO queue.flow (n, q_state, q_finished_at) VALUES (1, 'unknown', now());
		INSERT INTO queue.flow_q_steps (q_run, q_name, q_key, q_order, q_state, q_began_at) VALUES (1, 'charge', '<b>', 1, 'begun', '2020-01-01Z')`)
	const page, form, charge = "/q/queue/flow/m/1", "/q/queue/flow/m/1/run", `2020-01-01T00:00:00Z charge "<b>"`
	v.get(page).shows(http.StatusOK, `charge at "<b>"`, "begun, with no result", "settle the step or retry the run").lacks("Mark done")
	serve(t, v.pool, dashboard.New(v.pool, dashboard.Options{ReadOnly: true})).get(page).shows(http.StatusOK, "begun").lacks("Change the run")

	settle := url.Values{"do": {"settle"}, "step": {charge}, "field.charge_id": {"ch"}, "field.cents": {"x"}}
	v.post(form, settle).shows(http.StatusBadRequest, "cents")
	settle.Set("field.cents", "5")
	v.post(form, settle).shows(http.StatusOK, "You settled charge of run 1.", "cents 5")
	v.post(form, url.Values{"signal": {"nudge"}}).shows(http.StatusOK, "signal, unread")

	rewind := url.Values{"do": {"rewind"}, "step": {charge}}
	v.post(form, rewind).shows(http.StatusBadRequest, "tick the box")
	rewind.Set("again", "on")
	v.post(form, rewind).shows(http.StatusOK, "You went back to charge in run 1.")
	v.post(form, rewind).shows(http.StatusBadRequest, "look at it again")
}
