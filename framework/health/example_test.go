package health_test

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/health"
)

// printProbe stands for the platform: it asks for a path, and prints the answer.
func printProbe(server http.Handler, path string) {
	answer := httptest.NewRecorder()
	server.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
	fmt.Print(answer.Code, " ", answer.Body)
}

// A worker is live even before it runs, as a restart would mend nothing.
func ExampleLive() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	greet := func(context.Context, *framework.Job[gen.Greet]) error { return nil }
	worker, err := gen.NewWorker(pool, gen.Handlers{Greet: gen.GreetHandlerFunc(greet)}, framework.Config{})
	orPanic(err)

	mux := http.NewServeMux()
	mux.Handle("GET /livez", health.Live(worker))
	printProbe(mux, "/livez")
	// Output: 200 ok
}

// A worker is ready only while it works.
func ExampleReady() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()
	_, err := gen.NewClient(pool).Greet.Enqueue(ctx, gen.GreetParams{Name: "Ada"})
	orPanic(err)

	mux := http.NewServeMux()
	greet := func(context.Context, *framework.Job[gen.Greet]) error {
		printProbe(mux, "/readyz")
		stop()
		return nil
	}
	worker, err := gen.NewWorker(pool, gen.Handlers{Greet: gen.GreetHandlerFunc(greet)}, framework.Config{Logger: slog.New(slog.DiscardHandler)})
	orPanic(err)
	mux.Handle("GET /readyz", health.Ready(worker))

	printProbe(mux, "/readyz")
	orPanic(worker.Run(ctx))
	// Output:
	// 503 the worker is not running
	// 200 ok
}
