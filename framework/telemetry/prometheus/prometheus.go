// Package prometheus serves OpenTelemetry metrics for Prometheus to scrape.
//
//	metrics, err := prometheus.New()
//	t, err := telemetry.New(telemetry.Config{MeterProvider: metrics.MeterProvider()})
//	mux.Handle("GET /metrics", metrics)
//
// A program that has a meter provider or a registry already needs only
// OpenTelemetry's own exporter, which this package sets up.
package prometheus

import (
	"fmt"
	"net/http"

	client "github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	exporter "go.opentelemetry.io/otel/exporters/prometheus"
	"go.opentelemetry.io/otel/metric"
	sdk "go.opentelemetry.io/otel/sdk/metric"
)

// Endpoint is an [http.Handler] for the metrics of its provider, the Go runtime
// and the process. It works only when it is scraped, and needs no closing.
type Endpoint struct {
	provider metric.MeterProvider
	handler  http.Handler
}

// New returns an endpoint with a registry of its own.
func New() (*Endpoint, error) {
	registry := client.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	reader, err := exporter.New(exporter.WithRegisterer(registry), exporter.WithoutScopeInfo())
	if err != nil {
		return nil, fmt.Errorf("qgen: make the Prometheus exporter: %w", err)
	}
	return &Endpoint{
		provider: sdk.NewMeterProvider(sdk.WithReader(reader)),
		handler:  promhttp.HandlerFor(registry, promhttp.HandlerOpts{}),
	}, nil
}

// MeterProvider makes the meters whose instruments the endpoint serves.
func (e *Endpoint) MeterProvider() metric.MeterProvider { return e.provider }

// ServeHTTP collects the metrics, and writes them in the format that the request asks for.
func (e *Endpoint) ServeHTTP(w http.ResponseWriter, r *http.Request) { e.handler.ServeHTTP(w, r) }
