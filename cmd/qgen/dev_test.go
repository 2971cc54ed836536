//go:build unix

package main

import (
	"errors"
	"io"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// drainer stands for a worker that still needs its database after the signal.
const drainer = `package main

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
)

func main() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	fmt.Println("working")
	<-signals
	signal.Reset()
	time.Sleep(300 * time.Millisecond)
	if _, err := pgx.Connect(context.Background(), os.Getenv("DATABASE_URL")); err != nil {
		panic(err)
	}
	fmt.Println("drained")
}
`

const urlPattern = `postgres://\S+`

func connects(t *testing.T, url string) bool {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	if err == nil {
		must(t, conn.Close(t.Context()))
	}
	return err == nil
}

func fetch(t *testing.T, url string) string {
	t.Helper()
	response, err := http.Get(url)
	must(t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(t, err)
	return string(body)
}

func TestDev(t *testing.T) {
	qgen, u := builtBinary(t), newUser(t)
	u.run(qgen, "init", "shop")
	u = u.in("shop")
	u.write("cmd/drainer/main.go", drainer)

	t.Log("a message left by one run is handled by the next, at the same URL")
	dev := u.start(qgen, "dev", "--", "sh", "-c", "echo idle; sleep 600")
	url := dev.await(urlPattern)
	dev.await("idle")
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	_, err = conn.Exec(t.Context(), "INSERT INTO queue.greet (name) VALUES ('Ada')")
	must(t, err)
	must(t, conn.Close(t.Context()))
	u.expect(1, "in use by another server", qgen, "dev")
	dev.signal(syscall.SIGTERM)
	dev.wait(143)

	dev = u.start(qgen, "dev")
	url = dev.await(urlPattern)
	dashboard := dev.await(`http://127\.0\.0\.1:\d+/`)
	dev.await("hello name=Ada")
	if page := fetch(t, dashboard); !strings.Contains(page, `href="/q/queue/greet"`) {
		t.Errorf("the dashboard does not list the queue:\n%s", page)
	}
	dev.signal(syscall.SIGTERM)
	dev.wait(0)
	if connects(t, url) {
		t.Error("the server is still running")
	}

	t.Log("a worker behind `go run` drains before the server stops")
	dev = u.start(qgen, "dev", "--", "go", "run", "./cmd/drainer")
	dev.await("working")
	dev.signal(syscall.SIGTERM)
	dev.await("drained")
	dev.wait(0, 1) // the go command's own code: 1 if it notices the signal before its program ends

	t.Log("the command's folder and exit code")
	u.in("schema").expect(7, "module shop", qgen, "dev", "--", "sh", "-c", "cat go.mod; exit 7")
	u.expect(1, "cannot run the command", qgen, "dev", "--", "no-such-command")

	t.Log("neither the worker nor the server outlives a killed qgen")
	dev = u.start(qgen, "dev")
	url = dev.await(urlPattern)
	dev.await("hello name=world")
	dev.signal(syscall.SIGKILL)
	dev.wait(-1)
	for deadline := time.Now().Add(time.Minute); connects(t, url); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the server is still running")
		}
	}

	t.Log("a queue that is built on a type of the application's")
	const mood = "CREATE TYPE public.mood AS ENUM ('calm');"
	u.write("schema/mood.sql", mood+"CREATE TABLE queue.feel (mood public.mood);\n")
	u.expect(1, "qgen dev --no-migrate", qgen, "dev", "--", "true")
	dev = u.start(qgen, "dev", "--no-migrate", "--", "sh", "-c", "echo idle; sleep 600")
	conn, err = pgx.Connect(t.Context(), dev.await(urlPattern))
	must(t, err)
	dev.await("idle")
	_, err = conn.Exec(t.Context(), mood)
	must(t, errors.Join(err, conn.Close(t.Context())))
	dev.signal(syscall.SIGTERM)
	dev.wait(143)
	u.expect(0, "applied 0002", qgen, "dev", "--", "true")

	t.Log("mistakes in the worker and the schema")
	u.write("cmd/worker/broken.go", "package main\n\nvar _ int = missing\n")
	u.expect(1, "undefined: missing", qgen, "dev")
	u.write("schema/broken.sql", "CREATE TABLE queue.broken (n int) WITH (max_attemps = 1);\n")
	if out := u.expect(1, "max_attemps", qgen, "dev"); !strings.HasPrefix(out, "schema/broken.sql:1:") {
		t.Errorf("a diagnostic should start with its position:\n%s", out)
	}
}
