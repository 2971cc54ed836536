package main

import (
	"strings"
	"testing"
	"time"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/queuetest"
)

// A handler is a method, and needs no database.
func TestGreeter(t *testing.T) {
	var out strings.Builder
	err := greeter{&out}.HandleGreet(t.Context(), queuetest.Job(gen.Greet{Name: "Ada", Greeting: "Hi"}))
	if err != nil || out.String() != "Hi, Ada!\n" {
		t.Errorf("wrote %q, with error %v", &out, err)
	}
}

// With a database, the real worker runs it.
func TestGreetingTomorrow(t *testing.T) {
	pool := queuetest.Database(t, gen.Migrate)
	client := gen.NewClient(pool)
	var out strings.Builder
	worker, err := gen.NewWorker(pool, gen.Handlers{Greet: greeter{&out}}, framework.Config{})
	if err != nil {
		t.Fatal(err)
	}
	if _, err := client.Greet.Enqueue(t.Context(), gen.GreetParams{Name: "Ada"}, framework.Delay(24*time.Hour)); err != nil {
		t.Fatal(err)
	}

	queuetest.Drain(t, worker)
	queuetest.WantEnqueued(t, &client.Greet, gen.Greet{Name: "Ada", Greeting: "Hello"})

	queuetest.Advance(t, pool, 24*time.Hour)
	queuetest.Drain(t, worker)
	if out.String() != "Hello, Ada!\n" {
		t.Errorf("wrote %q", &out)
	}
}
