package health_test

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/health"
	"github.com/qgen-go/qgen/internal/testing/faultproxy"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/fixture/migrated"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestMain(m *testing.M) { os.Exit(pgtest.Main(m)) }

// rig is a worker whose database can be taken away, and whose handler waits for release.
type rig struct {
	pgtest.Rig
	proxy            *faultproxy.Proxy
	away             atomic.Bool
	worker           *framework.Worker
	started, release chan struct{}
}

func newRig(t *testing.T, log io.Writer) *rig {
	t.Parallel()
	url := migrated.URL(t)
	r := &rig{Rig: pgtest.NewRig(t, url), started: make(chan struct{}), release: make(chan struct{})}
	var err error
	proxied := pgtest.Connect(t, url, func(c *pgxpool.Config) {
		r.proxy, err = faultproxy.Start(&c.ConnConfig.Config, 0)
		r.Must(err)
		t.Cleanup(r.proxy.Close)
		dial := c.ConnConfig.DialFunc
		c.ConnConfig.DialFunc = func(ctx context.Context, network, addr string) (net.Conn, error) {
			if r.away.Load() {
				return nil, &net.OpError{Op: "dial", Net: network, Err: net.ErrClosed}
			}
			return dial(ctx, network, addr)
		}
	})
	r.worker, err = gen.NewWorker(proxied, gen.Handlers{Plain: r}, framework.Config{
		Queues: []string{"plain"}, PollInterval: 20 * time.Millisecond, DrainTimeout: time.Minute, Logger: slog.New(slog.NewTextHandler(log, nil)),
	})
	r.Must(err)
	return r
}

func (r *rig) HandlePlain(context.Context, *framework.Job[gen.Plain]) error {
	close(r.started)
	<-r.release
	return nil
}

func (r *rig) run() (stop func()) {
	ctx, stop := context.WithCancel(r.Context())
	done := make(chan error)
	go func() { done <- r.worker.Run(ctx) }()
	r.Cleanup(func() { r.Must(<-done) })
	return stop
}

func ask(ctx context.Context, probe http.Handler) (int, string) {
	answer := httptest.NewRecorder()
	probe.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, http.MethodGet, "/", nil))
	return answer.Code, answer.Body.String()
}

// until waits for an answer to the readiness probe, while the worker must stay live.
func (r *rig) until(status int, text string) {
	r.Helper()
	for deadline := time.Now().Add(pgtest.Patience); ; time.Sleep(10 * time.Millisecond) {
		code, body := ask(r.Context(), health.Ready(r.worker))
		if code, body := ask(r.Context(), health.Live(r.worker)); code != http.StatusOK {
			r.Fatalf("not live: %d %s", code, body)
		}
		if code == status && strings.Contains(body, text) {
			return
		}
		if time.Now().After(deadline) {
			r.Fatalf("readiness is %d %q, want %d %q", code, body, status, text)
		}
	}
}

func TestFromStartToDrain(t *testing.T) {
	r := newRig(t, io.Discard)
	r.until(http.StatusServiceUnavailable, "not running")
	r.away.Store(true)
	stop := r.run()
	r.until(http.StatusServiceUnavailable, "waiting for the database")
	r.away.Store(false)
	r.until(http.StatusOK, "ok")
	r.Exec("INSERT INTO queue.plain (n) VALUES (1)")
	<-r.started
	stop()
	r.until(http.StatusServiceUnavailable, "draining")
	close(r.release)
	r.until(http.StatusServiceUnavailable, "not running")
}

func TestAnOutageFailsOnlyReadiness(t *testing.T) {
	r := newRig(t, io.Discard)
	r.run()
	r.until(http.StatusOK, "ok")
	r.away.Store(true)
	r.proxy.Reset()
	r.until(http.StatusServiceUnavailable, "cannot reach the database")
	r.away.Store(false)
	r.until(http.StatusOK, "ok")
}

func TestAStoppedQueueFailsOnlyReadiness(t *testing.T) {
	r := newRig(t, io.Discard)
	r.run()
	r.until(http.StatusOK, "ok")
	r.Exec("ALTER TABLE queue.plain RENAME n TO m")
	r.until(http.StatusServiceUnavailable, "queue plain is stopped")
	r.Exec("ALTER TABLE queue.plain RENAME m TO n")
	r.until(http.StatusOK, "ok")
}

// fullPipe is a log that blocks the queue's goroutine when that stops leasing.
type fullPipe struct{ blocked, drained chan struct{} }

func (p fullPipe) Write(line []byte) (int, error) {
	if bytes.Contains(line, []byte("stopped leasing")) {
		close(p.blocked)
		<-p.drained
	}
	return len(line), nil
}

func TestAStuckWorkerIsNotLive(t *testing.T) {
	log := fullPipe{make(chan struct{}), make(chan struct{})}
	defer close(log.drained)
	r := newRig(t, log)
	r.run()
	r.until(http.StatusOK, "ok")
	r.Exec("ALTER TABLE queue.plain RENAME n TO m")
	<-log.blocked
	impatient, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if code, body := ask(impatient, health.Live(r.worker)); code != http.StatusServiceUnavailable || !strings.Contains(body, "queue plain does not answer") {
		t.Errorf("liveness is %d %q", code, body)
	}
}
