//go:build unix

package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// holding is put into the new project's handler, which then waits for a file if it greets "slow".
const holding = `if job.Message.Name == "slow" {
		g.log.Info("holding")
		for _, err := os.Stat("release"); err != nil; _, err = os.Stat("release") {
			time.Sleep(10 * time.Millisecond)
		}
	}
	return nil`

const servedAt = `http://127\.0\.0\.1:\d+`

func expectPage(t *testing.T, url string, status int, parts ...string) {
	t.Helper()
	response, err := http.Get(url)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	for _, part := range parts {
		if response.StatusCode != status || !strings.Contains(string(body), part) {
			t.Fatalf("%s: %s, want %d and %q in:\n%s", url, response.Status, status, part, body)
		}
	}
}

func TestInitsWorker(t *testing.T) {
	qgen, u := builtBinary(t), newUser(t)
	u.run(qgen, "init", "shop")
	url := pgtest.URL(t)
	u = u.in("shop").with("DATABASE_URL=" + url)
	u.write("handlers/greet.go", strings.NewReplacer("return nil", holding, `"log/slog"`, `"log/slog"; "os"; "time"`).Replace(u.read("handlers/greet.go")))
	u.run(qgen, "migrate")
	u.run("go", "build", "-ldflags=-s", "-o", "worker", "./cmd/worker")
	worker, pool := filepath.Join(u.dir, "worker"), pgtest.Connect(t, url)
	if deps := u.run("go", "list", "-deps", "./cmd/worker"); strings.Contains(deps, "grpc") {
		t.Errorf("the worker links gRPC:\n%s", deps)
	}

	t.Log("mistakes in the settings")
	u.expect(0, "WORKER_CONCURRENCY", worker, "-help")
	u.expect(1, "unexpected argument", worker, "greet")
	u.expect(1, "as in greet=8", worker, "-concurrency", "8")
	u.expect(1, "as in greet=8", worker, "-concurrency", "greet=0")
	u.with("WORKER_QUEUES=greet, grete").expect(1, `"grete" in Config.Queues is not one of the queues`, worker)
	u.with("OTEL_TRACES_EXPORTER=zipkin").expect(1, "otlp or none", worker)

	t.Log("a flag overrides its variable, and spans are sent before the end")
	var exported atomic.Bool
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		if body, _ := io.ReadAll(r.Body); strings.Contains(string(body), "process greet") {
			exported.Store(true)
		}
	}))
	defer collector.Close()
	first := u.with("WORKER_CONCURRENCY=greet=9", "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL).start(worker, "-concurrency", "greet=3")
	at := first.await(servedAt)
	first.await("hello name=world")
	expectPage(t, at+"/readyz", http.StatusOK, "ok")
	expectPage(t, at+"/metrics", http.StatusOK, "messaging_client_sent_messages_total{", "messaging_client_consumed_messages_total{",
		`qgen_worker_concurrency{messaging_destination_name="greet",qgen_namespace="queue"} 3`, "qgen_queue_messages{")

	t.Log("a busy address stops a worker only if it was named")
	u.expect(1, "WORKER_ADDR", worker, "-addr", strings.TrimPrefix(at, "http://"))
	second := u.start(worker)
	other := second.await(servedAt)
	second.await("worker started")
	expectPage(t, other+"/livez", http.StatusOK, "ok")
	second.signal(syscall.SIGTERM)
	second.wait(0)

	drain := func(j *job) {
		_, err := pool.Exec(t.Context(), "INSERT INTO queue.greet (name) VALUES ('slow')")
		must(t, err)
		j.await("holding")
		j.signal(syscall.SIGTERM)
		j.await("a second signal")
	}
	t.Log("the first signal lets a handler finish")
	drain(first)
	expectPage(t, at+"/readyz", http.StatusServiceUnavailable, "draining")
	expectPage(t, at+"/livez", http.StatusOK, "ok")
	u.write("release", "")
	first.wait(0)
	var left int
	must(t, pool.QueryRow(t.Context(), "SELECT count(*) FROM queue.greet WHERE name = 'slow'").Scan(&left))
	if left != 0 || !exported.Load() {
		t.Errorf("%d messages are left; spans exported: %t", left, exported.Load())
	}

	t.Log("the second ends the process")
	last := u.in("schema").with("WORKER_ADDR=off").start(worker) // this folder has no release
	last.await("worker started")
	drain(last)
	last.signal(syscall.SIGTERM)
	last.wait(-1)
	if strings.Contains(last.seen.String(), "serving") {
		t.Errorf("it serves although its address is off:\n%s", &last.seen)
	}
}
