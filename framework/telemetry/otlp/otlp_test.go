package otlp

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// setEnv leaves only the given OTEL_ variables set.
func setEnv(t *testing.T, pairs ...string) {
	for _, pair := range os.Environ() {
		if name, _, _ := strings.Cut(pair, "="); strings.HasPrefix(name, "OTEL_") {
			t.Setenv(name, "")
		}
	}
	for _, pair := range pairs {
		name, value, _ := strings.Cut(pair, "=")
		t.Setenv(name, value)
	}
}

func TestVariables(t *testing.T) {
	const endpoint = general + "ENDPOINT=https://collector.invalid/base/"
	for name, c := range map[string]struct {
		env        []string
		url, wrong string
	}{
		"none":        {},
		"only a name": {env: []string{"OTEL_SERVICE_NAME=shop"}},
		"off":         {env: []string{endpoint, "OTEL_TRACES_EXPORTER=none"}},
		"disabled":    {env: []string{endpoint, "OTEL_SDK_DISABLED=TRUE"}},
		"default":     {env: []string{"OTEL_TRACES_EXPORTER=otlp"}, url: "http://localhost:4318/v1/traces"},
		"general":     {env: []string{endpoint}, url: "https://collector.invalid/base/v1/traces"},
		"for traces":  {env: []string{endpoint, forTraces + "ENDPOINT=http://traces.invalid/in"}, url: "http://traces.invalid/in"},
		"no scheme":   {env: []string{general + "ENDPOINT=collector.invalid:4318"}, wrong: "http or https URL"},
		"zipkin":      {env: []string{"OTEL_TRACES_EXPORTER=zipkin"}, wrong: "otlp or none"},
		"gRPC":        {env: []string{endpoint, general + "PROTOCOL=grpc"}, wrong: "http/protobuf"},
		"certificate": {env: []string{endpoint, forTraces + "CLIENT_KEY=key.pem"}, wrong: "TRACES_CLIENT_KEY"},
		"timeout":     {env: []string{endpoint, general + "TIMEOUT=5s"}, wrong: "milliseconds"},
		"headers":     {env: []string{endpoint, general + "HEADERS=secret"}, wrong: "key=value"},
	} {
		t.Run(name, func(t *testing.T) {
			setEnv(t, c.env...)
			got, wanted, err := clientFromEnv() // sends nothing
			if c.wrong != "" {
				if err == nil || !strings.Contains(err.Error(), c.wrong) || strings.Contains(err.Error(), "secret") {
					t.Errorf("error = %v, want one with %q", err, c.wrong)
				}
			} else if err != nil || wanted != (c.url != "") || wanted && got.url != c.url {
				t.Errorf("got %+v and error %v, want %q", got, err, c.url)
			}
		})
	}
}

func TestSpansReachABusyCollector(t *testing.T) {
	var requests atomic.Int32
	received := make(chan *tracepb.TracesData, 1)
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		body, _ := io.ReadAll(r.Body)
		data := new(tracepb.TracesData)
		if err := proto.Unmarshal(body, data); err != nil || r.URL.Path != "/v1/traces" ||
			r.Header.Get("Authorization") != "Basic a+b=" || r.Header.Get("Content-Type") != "application/x-protobuf" {
			t.Errorf("%s with %v: %v", r.URL, r.Header, err)
		}
		received <- data
	}))
	defer collector.Close()
	setEnv(t, general+"ENDPOINT="+collector.URL, general+"HEADERS=a=1, Authorization=Basic%20a+b=", "OTEL_SERVICE_NAME=shop")
	provider, stop, err := FromEnv(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	_, span := provider.Tracer("test").Start(t.Context(), "send greet")
	span.End()
	stop()
	select {
	case data := <-received:
		if spans := data.ResourceSpans[0]; spans.ScopeSpans[0].Spans[0].Name != "send greet" || !strings.Contains(spans.Resource.String(), "shop") {
			t.Errorf("received %v", data)
		}
	default:
		t.Error("stop returned before the span was sent")
	}
}

func TestARefusalIsNotRepeated(t *testing.T) {
	var requests atomic.Int32
	collector := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		requests.Add(1)
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer collector.Close()
	c := client{url: collector.URL, headers: http.Header{}}
	if err := c.UploadTraces(t.Context(), nil); err == nil || !strings.Contains(err.Error(), "OTEL_EXPORTER_OTLP_HEADERS") || requests.Load() != 1 {
		t.Errorf("error %v after %d requests", err, requests.Load())
	}
}
