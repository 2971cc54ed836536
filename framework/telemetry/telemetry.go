// Package telemetry reports on queues through OpenTelemetry, by its conventions
// for messaging. It links the OpenTelemetry API and no SDK or exporter.
//
//	t, err := telemetry.New(telemetry.Config{Pool: pool})
//	client := gen.NewClient(pool).WithHook(t.Send)
//	worker, err := gen.NewWorker(pool, handlers, framework.Config{
//		Middleware: []framework.Middleware{t.Process},
//	})
//	stop, err := t.Observe(worker)
//	defer stop()
package telemetry

import (
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5/pgxpool"
	"go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"
)

const scope = "github.com/qgen-go/qgen/framework/telemetry"

// The conventions' attributes, and then qgen's own.
const (
	systemKey        attribute.Key = "messaging.system"
	queueKey         attribute.Key = "messaging.destination.name"
	operationNameKey attribute.Key = "messaging.operation.name"
	operationTypeKey attribute.Key = "messaging.operation.type"
	messageKey       attribute.Key = "messaging.message.id"
	batchKey         attribute.Key = "messaging.batch.message_count"
	errorKey         attribute.Key = "error.type"

	attemptKey   attribute.Key = "qgen.attempt"
	namespaceKey attribute.Key = "qgen.namespace"
	outcomeKey   attribute.Key = "qgen.outcome"
	stateKey     attribute.Key = "qgen.state"
	stepKey      attribute.Key = "qgen.step"
)

// Config says where to report. Its zero value uses the global providers.
type Config struct {
	// TracerProvider gets the spans. The default is [otel.GetTracerProvider].
	TracerProvider trace.TracerProvider

	// MeterProvider gets the metrics. The default is [otel.GetMeterProvider].
	MeterProvider metric.MeterProvider

	// Pool, if it is set, has [Telemetry.Observe] also report what the queues
	// hold and the age of the database's oldest snapshot. They are read when
	// metrics are collected, at most every 15 s, with a worker's privileges.
	Pool *pgxpool.Pool
}

// Telemetry instruments clients and workers. It is safe for concurrent use.
type Telemetry struct {
	tracer trace.Tracer
	meter  metric.Meter
	pool   *pgxpool.Pool

	sent, consumed        metric.Int64Counter
	sendTime, processTime metric.Float64Histogram
}

// New makes the instruments.
func New(config Config) (*Telemetry, error) {
	if config.TracerProvider == nil {
		config.TracerProvider = otel.GetTracerProvider()
	}
	if config.MeterProvider == nil {
		config.MeterProvider = otel.GetMeterProvider()
	}
	t := &Telemetry{tracer: config.TracerProvider.Tracer(scope), meter: config.MeterProvider.Meter(scope), pool: config.Pool}

	// The conventions' bounds end at 10 s, which many handlers outlast.
	seconds := metric.WithExplicitBucketBoundaries(0.005, 0.01, 0.025, 0.05, 0.075, 0.1, 0.25, 0.5, 0.75, 1, 2.5, 5, 7.5, 10, 30, 60, 300)
	var errs [4]error
	t.sent, errs[0] = t.meter.Int64Counter("messaging.client.sent.messages", metric.WithUnit("{message}"),
		metric.WithDescription("Messages that a client tried to enqueue."))
	t.consumed, errs[1] = t.meter.Int64Counter("messaging.client.consumed.messages", metric.WithUnit("{message}"),
		metric.WithDescription("Messages given to a handler."))
	t.sendTime, errs[2] = t.meter.Float64Histogram("messaging.client.operation.duration", metric.WithUnit("s"), seconds,
		metric.WithDescription("The time of a call that enqueues."))
	t.processTime, errs[3] = t.meter.Float64Histogram("messaging.process.duration", metric.WithUnit("s"), seconds,
		metric.WithDescription("The time of a call of a handler."))
	if err := errors.Join(errs[:]...); err != nil {
		return nil, fmt.Errorf("qgen: the meter provider refuses an instrument: %w", err)
	}
	return t, nil
}
