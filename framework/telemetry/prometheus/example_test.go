package prometheus_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework/telemetry"
	"github.com/qgen-go/qgen/framework/telemetry/prometheus"
)

func ExampleNew() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	metrics, err := prometheus.New()
	orPanic(err)
	t, err := telemetry.New(telemetry.Config{MeterProvider: metrics.MeterProvider()})
	orPanic(err)
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics)

	client := gen.NewClient(pool).WithHook(t.Send)
	_, err = client.Greet.EnqueueMany(context.Background(), []gen.GreetParams{{Name: "Ada"}, {Name: "Bo"}})
	orPanic(err)

	scrape := httptest.NewRecorder()
	mux.ServeHTTP(scrape, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	for line := range strings.Lines(scrape.Body.String()) {
		if name, rest, _ := strings.Cut(line, "{"); name == "messaging_client_sent_messages_total" {
			_, value, _ := strings.Cut(rest, "}")
			fmt.Print(name, value)
		}
	}
	// Output: messaging_client_sent_messages_total 2
}
