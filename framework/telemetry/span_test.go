package telemetry_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func TestEachAttemptLinksToItsProducer(t *testing.T) {
	r := newRig(t)
	state, err := trace.ParseTraceState("vendor=a b")
	r.Must(err)
	request := trace.NewSpanContext(trace.SpanContextConfig{TraceID: trace.TraceID{1}, SpanID: trace.SpanID{2}, TraceFlags: trace.FlagsSampled, TraceState: state})
	tx, err := r.Pool.Begin(t.Context())
	r.Must(err)
	receipt, err := r.client.WithTx(tx).Traced.Enqueue(trace.ContextWithSpanContext(t.Context(), request), gen.TracedParams{})
	r.Must(errors.Join(err, tx.Commit(t.Context())))
	inHandler := make(chan trace.SpanContext, 2)
	r.run(r.worker("traced", gen.Handlers{Traced: traced(func(ctx context.Context, job *framework.Job[gen.Traced]) error {
		if inHandler <- trace.SpanContextFromContext(ctx); job.Attempt == 1 {
			return errors.New("not yet")
		}
		return nil
	})}))

	send := r.ended("send traced", 1)[0]
	if send.SpanKind() != trace.SpanKindProducer || !send.Parent().Equal(request) || label(send.Attributes(), "messaging.operation.type") != "send" {
		t.Errorf("send: kind %v, parent %v, attributes %v", send.SpanKind(), send.Parent(), send.Attributes())
	}
	for i, span := range r.ended("process traced", 2) {
		if links := span.Links(); len(links) != 1 || !links[0].SpanContext.Equal(send.SpanContext().WithRemote(true)) {
			t.Errorf("links = %v, want one to %v", links, send.SpanContext())
		}
		if span.SpanKind() != trace.SpanKindConsumer || span.Parent().IsValid() || !span.SpanContext().Equal(<-inHandler) {
			t.Errorf("process: kind %v, parent %v, or it is not in the handler's context", span.SpanKind(), span.Parent())
		}
		if got := span.Attributes(); label(got, "messaging.message.id") != strconv.FormatInt(receipt.ID, 10) || label(got, "qgen.attempt") != strconv.Itoa(i+1) {
			t.Errorf("attributes = %v", got)
		}
	}
	r.expect(1, "messaging.client.sent.messages", "messaging.system", "qgen", "messaging.destination.name", "traced", "qgen.namespace", "queue")
	r.expect(1, "messaging.client.operation.duration", "messaging.operation.name", "send")
	r.expect(2, "messaging.client.consumed.messages", "qgen.namespace", "queue")
	r.expect(1, "messaging.process.duration", "error.type", "_OTHER")
	r.expect(1, "messaging.process.duration", "error.type", "")
}

type tracedBulk func([]*framework.Job[gen.TracedBulk]) error

func (h tracedBulk) HandleTracedBulk(_ context.Context, jobs []*framework.Job[gen.TracedBulk]) error {
	return h(jobs)
}

func TestBatchLinksToEveryProducer(t *testing.T) {
	r := newRig(t)
	_, err := r.client.TracedBulk.EnqueueMany(t.Context(), make([]gen.TracedBulkParams, 2))
	r.Must(err)
	_, err = r.client.TracedBulk.Enqueue(t.Context(), gen.TracedBulkParams{})
	r.Must(err)
	r.Exec("INSERT INTO queue.traced_bulk (n, q_trace) VALUES (0, NULL), (0, 'no traceparent')")
	r.run(r.worker("traced_bulk", gen.Handlers{TracedBulk: tracedBulk(func(jobs []*framework.Job[gen.TracedBulk]) error {
		return make(framework.BatchErrors, len(jobs))
	})}))

	sends, span := r.ended("send traced_bulk", 2), r.ended("process traced_bulk", 1)[0]
	const count = "messaging.batch.message_count"
	if label(sends[0].Attributes(), count) != "2" || label(sends[1].Attributes(), count) != "" || label(span.Attributes(), count) != "5" {
		t.Errorf("attributes: %v, %v and %v", sends[0].Attributes(), sends[1].Attributes(), span.Attributes())
	}
	if len(span.Links()) != 3 || span.Status().Code != codes.Unset {
		t.Fatalf("links %v, status %v", span.Links(), span.Status())
	}
	producers := map[string]int{"1": 0, "2": 0, "3": 1}
	for _, link := range span.Links() {
		if i, ok := producers[label(link.Attributes, "messaging.message.id")]; !ok || link.SpanContext.SpanID() != sends[i].SpanContext().SpanID() {
			t.Errorf("a link to the wrong producer: %v", link)
		}
	}
	r.expect(3, "messaging.client.sent.messages")
	r.expect(5, "messaging.client.consumed.messages")
	r.expect(1, "messaging.process.duration")
}

func TestErrorTypes(t *testing.T) {
	r := newRig(t)
	returns := func(err error) func() error { return func() error { return err } }
	cases := []struct {
		handle func() error
		want   string
	}{
		{returns(nil), ""},
		{returns(fmt.Errorf("later: %w", framework.Snooze(time.Hour))), ""},
		{returns(framework.BatchErrors{nil, framework.Snooze(time.Hour)}), ""},
		{returns(framework.BatchErrors{framework.Snooze(time.Hour), context.Canceled}), "cancelled"},
		{returns(framework.Throttled(time.Hour, nil)), "throttled"},
		{returns(framework.Fail(nil)), "_OTHER"},
		{returns(framework.Fail(fmt.Errorf("open: %w", &fs.PathError{Err: fs.ErrNotExist}))), "*fs.PathError"},
		{returns(context.DeadlineExceeded), "timeout"},
		{returns((*fs.PathError)(nil)), "panic"},
		{func() error { panic("boom") }, "panic"},
		{func() error { runtime.Goexit(); return nil }, "panic"},
	}
	r.Exec(fmt.Sprintf("INSERT INTO queue.traced (n) SELECT generate_series(0, %d)", len(cases)-1))
	r.run(r.worker("traced", gen.Handlers{Traced: traced(func(_ context.Context, job *framework.Job[gen.Traced]) error {
		return cases[job.Message.N].handle()
	})}))
	for i, c := range cases {
		r.Until(fmt.Sprint("the span of case ", i), func() bool {
			for _, span := range r.spans.Ended() {
				if label(span.Attributes(), "messaging.message.id") == strconv.Itoa(i+1) {
					if got := label(span.Attributes(), "error.type"); got != c.want || (span.Status().Code == codes.Error) != (c.want != "") {
						t.Errorf("case %d: error.type %q and status %v, want %q", i, got, span.Status(), c.want)
					}
					return true
				}
			}
			return false
		})
	}
	r.Until("the panic to be stored with the handler's stack", func() bool {
		entry, err := r.client.Traced.Get(t.Context(), 10)
		r.Must(err)
		return len(entry.Errors) > 0 && strings.Contains(entry.Errors[0].Error, "panic: boom") && strings.Contains(entry.Errors[0].Error, "span_test.go")
	})
}

func TestFailedSend(t *testing.T) {
	r := newRig(t)
	r.Exec("ALTER TABLE queue.plain ADD CHECK (n > 0)")
	if _, err := r.client.Plain.EnqueueMany(t.Context(), make([]gen.PlainParams, 2)); err == nil {
		t.Fatal("the messages were taken")
	}
	if status := r.ended("send plain", 1)[0].Status(); status.Code != codes.Error {
		t.Errorf("status = %v", status)
	}
	r.expect(2, "messaging.client.sent.messages", "error.type", "23514")
}

func TestEachStepThatRunsIsASpan(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.flow VALUES (1)")
	r.run(r.worker("flow", gen.Handlers{Flow: gen.FlowHandlerFunc(func(ctx context.Context, run *gen.FlowRun, _ *framework.Job[gen.Flow]) (gen.Paid, error) {
		return gen.Paid{}, errors.Join(run.At("7").Refund(ctx, func(context.Context) error { return nil }), run.CoolOff(ctx, time.Millisecond))
	})}))
	suspended, step := r.ended("process flow", 2)[0], r.ended("step refund", 1)[0]
	if !step.Parent().Equal(suspended.SpanContext()) || label(step.Attributes(), "qgen.step.key") != "7" || suspended.Status().Code == codes.Error {
		t.Errorf("the step has the parent %v and the attributes %v, and its attempt the status %v", step.Parent(), step.Attributes(), suspended.Status())
	}
}
