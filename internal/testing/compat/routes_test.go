package compat

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/framework/dashboard"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
	"github.com/qgen-go/qgen/internal/testing/plantest"
)

// form is a POST, and a condition that then holds.
type form struct{ path, fields, effect string }

func TestDashboardKeepsItsRoutes(t *testing.T) {
	t.Parallel()
	checkRoutes(t, "v1",
		[]string{"/", "/workers", "/schedules", "/runtime", "/q/queue/mail", "/q/queue/mail/m/1", "/q/queue/event?state=dead", "/q/queue/event/confirm?state=dead&action=retry"},
		[]form{
			{"/q/queue/mail/pause", "", "paused_at IS NOT NULL FROM qgen.queues WHERE name = 'mail'"},
			{"/q/queue/post/resume", "", "paused_at IS NULL FROM qgen.queues WHERE name = 'post'"},
			{"/q/queue/mail/rate", "count=120&per=minute", "per_second = 2 FROM qgen.rates WHERE name = 'mail'"},
			{"/q/queue/mail/rate", "reset=", "per_second IS NULL FROM qgen.rates WHERE name = 'mail'"},
			{"/q/queue/mail/m/4", "action=cancel", "q_state = 'cancelled' FROM queue.mail WHERE q_id = 4"},
			{"/q/queue/mail/apply", "action=purge&state=dead&before=2999-01-01T00:00:00Z", "count(*) = 0 FROM queue.mail WHERE q_state = 'dead'"},
		})
	checkRoutes(t, "v2",
		[]string{"/limits", "/q/queue/saga/m/1", "/q/queue/turn", "/q/queue/mail/enqueue"},
		[]form{
			{"/q/queue/mail/enqueue", "column:n=77", "count(*) = 1 FROM queue.mail WHERE n = 77"},
			{"/q/queue/turn/key", "value=2&weight=9", "count(*) = 1 FROM qgen.keys WHERE weight = 9"},
			{"/limits/queue/provider", "concurrency=7", "count(*) = 1 FROM qgen.limits WHERE concurrency = 7"},
			{"/q/queue/saga/m/1/run", "signal=tip&field.cents=8", "count(*) = 2 FROM queue.saga_q_steps WHERE q_state = 'sent'"},
		})
}

func checkRoutes(t *testing.T, project string, paths []string, forms []form) {
	pool := pgtest.Connect(t, restore(t, project))
	pages := dashboard.New(pool, dashboard.Options{Hosts: []string{"example.com"}})
	for _, path := range paths {
		got := httptest.NewRecorder()
		if pages.ServeHTTP(got, httptest.NewRequest(http.MethodGet, path, nil)); got.Code != http.StatusOK {
			t.Errorf("%s: %d\n%s", path, got.Code, got.Body)
		}
	}
	for _, form := range forms {
		request, got := httptest.NewRequest(http.MethodPost, form.path, strings.NewReader(form.fields)), httptest.NewRecorder()
		request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
		if pages.ServeHTTP(got, request); got.Code != http.StatusSeeOther {
			t.Errorf("POST %s: %d\n%s", form.path, got.Code, got.Body)
		}
		plantest.Expect(t, pool, "SELECT holds::text FROM (SELECT "+form.effect+") AS effect (holds)", "true")
	}
}
