// Package otlp exports spans over OTLP/HTTP when the standard OTEL_* variables
// ask for that. Unlike OpenTelemetry's own exporters it links no gRPC; use one
// of those for gRPC, compression or client certificates.
package otlp

import (
	"context"
	"fmt"
	"time"

	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"
)

// flushTimeout keeps a collector that is away from holding up the end of the process.
const flushTimeout = 3 * time.Second

// FromEnv returns a provider that exports if OTEL_EXPORTER_OTLP_ENDPOINT or
// OTEL_EXPORTER_OTLP_TRACES_ENDPOINT is set or OTEL_TRACES_EXPORTER is otlp, and
// otherwise one that does nothing. Call stop before the process ends: it sends
// the spans that are left, for up to 3 s. Failures to export go to [otel.Handle].
func FromEnv(ctx context.Context) (provider trace.TracerProvider, stop func(), err error) {
	c, wanted, err := clientFromEnv()
	if err != nil {
		return nil, nil, fmt.Errorf("qgen: %w", err)
	}
	if !wanted {
		return noop.NewTracerProvider(), func() {}, nil
	}
	exporter, err := otlptrace.New(ctx, c)
	if err != nil {
		return nil, nil, fmt.Errorf("qgen: start the OTLP exporter: %w", err)
	}
	exporting := sdk.NewTracerProvider(sdk.WithBatcher(exporter))
	return exporting, func() {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTimeout)
		defer cancel()
		if err := exporting.Shutdown(ctx); err != nil {
			otel.Handle(fmt.Errorf("qgen: the last spans did not reach the collector: %w", err))
		}
	}, nil
}
