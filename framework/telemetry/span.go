package telemetry

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	"go.opentelemetry.io/otel/trace"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/outcome"
	"github.com/qgen-go/qgen/framework/internal/workflow"
)

// Send is a [framework.EnqueueHook], for a client's WithHook. It makes a span
// "send QUEUE" for each call, whose context the messages carry if their queue
// declares trace = true.
func (t *Telemetry) Send(ctx context.Context, call framework.EnqueueCall, next func(ctx context.Context, trace string) error) error {
	op := newOperation("send", call.Namespace, call.Queue)
	options := []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindProducer)}
	if call.Count != 1 {
		options = append(options, trace.WithAttributes(batchKey.Int(call.Count)))
	}
	return op.run(ctx, t.tracer, options,
		func(ctx context.Context) error { return next(ctx, inject(ctx)) },
		func(ctx context.Context, seconds float64, labels metric.MeasurementOption) {
			t.sent.Add(ctx, int64(call.Count), labels)
			t.sendTime.Record(ctx, seconds, labels)
		})
}

// Process is a [framework.Middleware]. It makes a span "process QUEUE" for each
// call of a handler, which starts a trace and links to each message's producer.
// Each step of a workflow that runs gets a span "step NAME" within it.
func (t *Telemetry) Process(ctx context.Context, call framework.Call, next func(context.Context) error) error {
	op := newOperation("process", call.Namespace, call.Queue)
	options := []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindConsumer), trace.WithNewRoot(), trace.WithLinks(links(call.Jobs)...)}
	if len(call.Jobs) == 1 {
		options = append(options, trace.WithAttributes(describe(call.Jobs[0])...))
	} else {
		options = append(options, trace.WithAttributes(batchKey.Int(len(call.Jobs))))
	}
	workflow.Observe(ctx, func(ctx context.Context, name, key string, next func(context.Context) error) error {
		step := newOperation("step", call.Namespace, call.Queue)
		step.name = "step " + name
		return step.run(ctx, t.tracer, []trace.SpanStartOption{trace.WithAttributes(attribute.String("qgen.step.name", name), attribute.String("qgen.step.key", key))},
			next, func(context.Context, float64, metric.MeasurementOption) {})
	})
	t.consumed.Add(ctx, int64(len(call.Jobs)), metric.WithAttributes(op.attributes...))
	return op.run(ctx, t.tracer, options, next, func(ctx context.Context, seconds float64, labels metric.MeasurementOption) {
		t.processTime.Record(ctx, seconds, labels)
	})
}

func links(jobs []framework.JobInfo) (links []trace.Link) {
	for _, job := range jobs {
		if producer := extract(job.Trace); producer.IsValid() {
			links = append(links, trace.Link{SpanContext: producer, Attributes: describe(job)})
		}
	}
	return links
}

func describe(job framework.JobInfo) []attribute.KeyValue {
	return []attribute.KeyValue{messageKey.String(strconv.FormatInt(job.ID, 10)), attemptKey.Int(job.Attempt)}
}

// operation is one call that sends or processes.
type operation struct {
	name       string
	attributes []attribute.KeyValue // those that its span and its metrics share
}

func newOperation(verb, namespace, queue string) operation {
	return operation{verb + " " + queue, []attribute.KeyValue{
		systemKey.String("qgen"), namespaceKey.String(namespace), queueKey.String(queue), operationNameKey.String(verb), operationTypeKey.String(verb),
	}}
}

// run calls work inside a span, and then measure, also if work panics.
func (op operation) run(
	ctx context.Context, tracer trace.Tracer, options []trace.SpanStartOption,
	work func(context.Context) error, measure func(context.Context, float64, metric.MeasurementOption),
) error {
	began := time.Now()
	ctx, span := tracer.Start(ctx, op.name, append(options, trace.WithAttributes(op.attributes...), trace.WithTimestamp(began))...)
	fail := func(class, text string) {
		op.attributes = append(op.attributes, errorKey.String(class))
		span.SetAttributes(errorKey.String(class))
		span.SetStatus(codes.Error, text)
	}
	returned := false
	defer func() {
		var recovered any
		if !returned {
			text := "the call ended in runtime.Goexit"
			if recovered = recover(); recovered != nil {
				text = outcome.Text(fmt.Errorf("panic: %v", recovered))
			}
			fail("panic", text)
		}
		ended := time.Now()
		measure(context.WithoutCancel(ctx), ended.Sub(began).Seconds(), metric.WithAttributes(op.attributes...))
		span.End(trace.WithTimestamp(ended))
		if recovered != nil {
			panic(recovered) // the first panic's frames are still on the stack
		}
	}()
	err := work(ctx)
	if failure := firstFailure(err); failure != nil {
		fail(errorType(ctx, failure), outcome.Text(failure))
	}
	returned = true
	return err
}
