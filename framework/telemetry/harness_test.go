package telemetry_test

import (
	"context"
	"log/slog"
	"os"
	"slices"
	"testing"

	"go.opentelemetry.io/otel/attribute"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/telemetry"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/fixture/migrated"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// rig is a migrated database, and telemetry that reports to memory.
type rig struct {
	pgtest.Rig
	url    string
	spans  *tracetest.SpanRecorder
	reader *sdkmetric.ManualReader
	config telemetry.Config
	report *telemetry.Telemetry
	client *gen.Client
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	url := migrated.URL(t)
	r := &rig{Rig: pgtest.NewRig(t, url), url: url, spans: tracetest.NewSpanRecorder(), reader: sdkmetric.NewManualReader()}
	r.config = telemetry.Config{
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(r.spans)),
		MeterProvider:  sdkmetric.NewMeterProvider(sdkmetric.WithReader(r.reader)),
	}
	var err error
	r.report, err = telemetry.New(r.config)
	r.Must(err)
	r.client = gen.NewClient(r.Pool).WithHook(r.report.Send)
	return r
}

type traced func(context.Context, *framework.Job[gen.Traced]) error

func (h traced) HandleTraced(ctx context.Context, job *framework.Job[gen.Traced]) error {
	return h(ctx, job)
}

func succeed(context.Context, *framework.Job[gen.Traced]) error { return nil }

func (r *rig) worker(queue string, handlers gen.Handlers) *framework.Worker {
	worker, err := gen.NewWorker(r.Pool, handlers, framework.Config{
		Queues: []string{queue}, Middleware: []framework.Middleware{r.report.Process}, Logger: slog.New(slog.DiscardHandler),
	})
	r.Must(err)
	return worker
}

// run runs worker until the test ends.
func (r *rig) run(worker *framework.Worker) {
	done := make(chan error)
	go func() { done <- worker.Run(r.Context()) }()
	r.Cleanup(func() { r.Must(<-done) })
}

// ended waits for n spans with a name.
func (r *rig) ended(name string, n int) (spans []sdktrace.ReadOnlySpan) {
	r.Helper()
	r.Until(name, func() bool {
		spans = slices.DeleteFunc(r.spans.Ended(), func(s sdktrace.ReadOnlySpan) bool { return s.Name() != name })
		return len(spans) >= n
	})
	return spans
}

func label(attributes []attribute.KeyValue, key attribute.Key) string {
	set := attribute.NewSet(slices.Clone(attributes)...)
	if value, ok := set.Value(key); ok {
		return value.Emit()
	}
	return ""
}

// value adds up a metric's points whose labels include the pairs of key and
// value. A histogram gives its count, and a metric with no such point -1.
func (r *rig) value(name string, pairs ...string) float64 {
	r.Helper()
	var data metricdata.ResourceMetrics
	r.Must(r.reader.Collect(r.Context(), &data))
	sum := -1.0
	add := func(labels attribute.Set, value float64) {
		for pair := range slices.Chunk(pairs, 2) {
			if label(labels.ToSlice(), attribute.Key(pair[0])) != pair[1] {
				return
			}
		}
		sum = max(sum, 0) + value
	}
	for _, scope := range data.ScopeMetrics {
		for _, m := range scope.Metrics {
			if m.Name == name {
				points(m.Data, add)
			}
		}
	}
	return sum
}

func points(data metricdata.Aggregation, add func(attribute.Set, float64)) {
	switch data := data.(type) {
	case metricdata.Sum[int64]:
		for _, p := range data.DataPoints {
			add(p.Attributes, float64(p.Value))
		}
	case metricdata.Sum[float64]:
		for _, p := range data.DataPoints {
			add(p.Attributes, p.Value)
		}
	case metricdata.Gauge[float64]:
		for _, p := range data.DataPoints {
			add(p.Attributes, p.Value)
		}
	case metricdata.Histogram[float64]:
		for _, p := range data.DataPoints {
			add(p.Attributes, float64(p.Count))
		}
	}
}

func (r *rig) expect(want float64, name string, pairs ...string) {
	r.Helper()
	if got := r.value(name, pairs...); got != want {
		r.Errorf("%s%q = %g, want %g", name, pairs, got, want)
	}
}
