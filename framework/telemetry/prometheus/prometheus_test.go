package prometheus_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/telemetry"
	"github.com/qgen-go/qgen/framework/telemetry/prometheus"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/fixture/migrated"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// handler fails a first attempt, and is closed by the second.
type handler chan struct{}

func (h handler) HandleTraced(_ context.Context, job *framework.Job[gen.Traced]) error {
	if job.Attempt == 1 {
		return os.ErrNotExist
	}
	close(h)
	return nil
}

func TestTheDocumentedMetricsAreServed(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	pool, handled := migrated.Pool(t), make(handler)
	metrics, err := prometheus.New()
	must(err)
	report, err := telemetry.New(telemetry.Config{MeterProvider: metrics.MeterProvider(), Pool: pool})
	must(err)
	worker, err := gen.NewWorker(pool, gen.Handlers{Traced: handled}, framework.Config{Queues: []string{"traced"}, Middleware: []framework.Middleware{report.Process}})
	must(err)
	stop, err := report.Observe(worker)
	must(err)
	defer stop()
	_, err = gen.NewClient(pool).WithHook(report.Send).Traced.Enqueue(t.Context(), gen.TracedParams{})
	must(err)
	done := make(chan error, 1)
	go func() { done <- worker.Run(t.Context()) }()
	select {
	case <-handled:
		t.Cleanup(func() { must(<-done) })
	case err := <-done:
		t.Fatal(err)
	}

	page := httptest.NewRecorder()
	metrics.ServeHTTP(page, httptest.NewRequest(http.MethodGet, "/metrics", nil))
	docs, err := os.ReadFile("../../../docs/telemetry.md")
	must(err)
	served := regexp.MustCompile(`# TYPE ((?:qgen|messaging)_\w+)`).FindAllStringSubmatch(page.Body.String(), -1)
	for _, match := range served {
		if !strings.Contains(string(docs), "| `"+match[1]+"` |") {
			t.Errorf("docs/telemetry.md does not list %s", match[1])
		}
	}
	listed := regexp.MustCompile("(?m)^\\| `[a-z_]+\\.[a-z_.]+` \\| `\\w+` \\|").FindAll(docs, -1)
	if len(served) != len(listed) || !strings.Contains(page.Body.String(), "go_goroutines") {
		t.Errorf("%d metrics are documented, and %d served:\n%s", len(listed), len(served), page.Body)
	}
}
