package telemetry_test

import (
	"context"
	"fmt"
	"log/slog"

	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/telemetry"
)

// Send is the client's hook, and Process the worker's middleware. Here the spans go to memory.
func ExampleNew() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	spans := tracetest.NewSpanRecorder()
	t, err := telemetry.New(telemetry.Config{TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans))})
	orPanic(err)

	_, err = gen.NewClient(pool).WithHook(t.Send).Greet.Enqueue(ctx, gen.GreetParams{Name: "Ada"})
	orPanic(err)
	greet := func(context.Context, *framework.Job[gen.Greet]) error {
		stop()
		return nil
	}
	worker, err := gen.NewWorker(pool, gen.Handlers{Greet: gen.GreetHandlerFunc(greet)},
		framework.Config{Middleware: []framework.Middleware{t.Process}, Logger: slog.New(slog.DiscardHandler)})
	orPanic(err)
	orPanic(worker.Run(ctx))

	for _, span := range spans.Ended() {
		fmt.Printf("%s: %s\n", span.SpanKind(), span.Name())
	}
	// Output:
	// producer: send greet
	// consumer: process greet
}

// The worker's figures are read when metrics are collected, which here is while a handler runs.
func ExampleTelemetry_Observe() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	_, err := gen.NewClient(pool).Greet.Enqueue(ctx, gen.GreetParams{Name: "Ada"})
	orPanic(err)
	reader := sdkmetric.NewManualReader()
	t, err := telemetry.New(telemetry.Config{MeterProvider: sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader))})
	orPanic(err)

	var collected metricdata.ResourceMetrics
	greet := func(ctx context.Context, _ *framework.Job[gen.Greet]) error {
		defer stop()
		return reader.Collect(ctx, &collected)
	}
	worker, err := gen.NewWorker(pool, gen.Handlers{Greet: gen.GreetHandlerFunc(greet)}, framework.Config{Logger: slog.New(slog.DiscardHandler)})
	orPanic(err)
	stopObserving, err := t.Observe(worker)
	orPanic(err)
	defer stopObserving()
	orPanic(worker.Run(ctx))

	for _, metric := range collected.ScopeMetrics[0].Metrics {
		if metric.Name == "qgen.worker.held" {
			fmt.Println(metric.Name, metric.Data.(metricdata.Gauge[float64]).DataPoints[0].Value)
		}
	}
	// Output: qgen.worker.held 1
}
