package otlp_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/qgen-go/qgen/framework/telemetry/otlp"
)

// The provider goes in the TracerProvider of a telemetry.Config. Here it is given one span by hand.
func ExampleFromEnv() {
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		fmt.Println(r.Method, r.URL.Path)
	}))
	defer collector.Close()
	// A deployment sets this variable.
	const endpoint = "OTEL_EXPORTER_OTLP_TRACES_ENDPOINT"
	if err := os.Setenv(endpoint, collector.URL+"/v1/traces"); err != nil {
		panic(err)
	}
	defer func() { _ = os.Unsetenv(endpoint) }()

	provider, stop, err := otlp.FromEnv(context.Background())
	if err != nil {
		panic(err)
	}
	defer stop() // it sends the spans that are left
	_, span := provider.Tracer("shop").Start(context.Background(), "checkout")
	span.End()
	// Output: POST /v1/traces
}
