package telemetry

import (
	"context"
	"strings"

	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/trace"
)

// longestTrace is the most that a message carries.
const longestTrace = 1000

// inject returns the W3C traceparent of ctx's span and, after a space, any
// tracestate. Baggage is left out, as a message can be kept for long.
func inject(ctx context.Context) string {
	if !trace.SpanContextFromContext(ctx).IsValid() {
		return ""
	}
	headers := propagation.MapCarrier{}
	propagation.TraceContext{}.Inject(ctx, headers)
	parent, state := headers["traceparent"], headers["tracestate"]
	if state == "" || len(parent)+1+len(state) > longestTrace {
		return parent
	}
	return parent + " " + state
}

// extract undoes inject. For other text it returns a context that is not valid.
func extract(text string) trace.SpanContext {
	if text == "" {
		return trace.SpanContext{}
	}
	parent, state, _ := strings.Cut(text, " ")
	headers := propagation.MapCarrier{"traceparent": parent, "tracestate": state}
	return trace.SpanContextFromContext(propagation.TraceContext{}.Extract(context.Background(), headers))
}
