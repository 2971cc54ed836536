package queuetest_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/queuetest"
)

// greeter is the handler under test.
type greeter struct{}

func (greeter) HandleGreet(_ context.Context, job *framework.Job[gen.Greet]) error {
	if job.Message.Name == "Bob" && job.Attempt == 1 {
		return framework.RetryAfter(time.Hour, errors.New("not at home"))
	}
	fmt.Printf("%s, %s!\n", job.Message.Greeting, job.Message.Name)
	return nil
}

func ExampleJob() {
	job := queuetest.Job(gen.Greet{Name: "Bob", Greeting: "Hello"})
	fmt.Println(queuetest.OutcomeOf(greeter{}.HandleGreet(context.Background(), job)))

	job.Attempt = 2
	fmt.Println(queuetest.OutcomeOf(greeter{}.HandleGreet(context.Background(), job)))
	// Output:
	// retry in 1h0m0s
	// Hello, Bob!
	// done
}

func ExampleOutcomesOf() {
	asTest(func(t testing.TB) { // in a test, use its own t
		jobs := queuetest.Jobs(gen.Greet{Name: "Ada", Greeting: "Hi"}, gen.Greet{Name: "Bob", Greeting: "Hi"})
		errs := make(framework.BatchErrors, len(jobs))
		for i, job := range jobs {
			errs[i] = greeter{}.HandleGreet(t.Context(), job)
		}
		fmt.Println(queuetest.OutcomesOf(t, jobs, errs))
	})
	// Output:
	// Hi, Ada!
	// [done retry in 1h0m0s]
}

func ExampleWantEnqueued() {
	asTest(func(t testing.TB) { // in a test, use its own t
		pool := queuetest.Database(t, gen.Migrate)
		tx, err := pool.Begin(t.Context())
		if err != nil {
			t.Fatal(err)
		}
		client := gen.NewClient(pool)
		inside := client.WithTx(tx)
		if _, err := inside.Greet.Enqueue(t.Context(), gen.GreetParams{Name: "Ada"}); err != nil {
			t.Fatal(err)
		}

		queuetest.WantEnqueued(t, &inside.Greet, gen.Greet{Name: "Ada", Greeting: "Hello"})
		queuetest.WantEnqueued(t, &client.Greet) // none, until tx commits
		fmt.Println(queuetest.Entries(t, &inside.Greet)[0].State)
	})
	// Output: ready
}

func ExampleDrain() {
	asTest(func(t testing.TB) { // in a test, use its own t
		pool := queuetest.Database(t, gen.Migrate)
		worker, err := gen.NewWorker(pool, gen.Handlers{Greet: greeter{}}, framework.Config{})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := gen.NewClient(pool).Greet.Enqueue(t.Context(), gen.GreetParams{Name: "Bob"}); err != nil {
			t.Fatal(err)
		}

		fmt.Printf("%+v\n", queuetest.Drain(t, worker))
		queuetest.Advance(t, pool, time.Hour)
		fmt.Printf("%+v\n", queuetest.Drain(t, worker))
	})
	// Output:
	// {Done:0 Retried:1 Failed:0}
	// Hello, Bob!
	// {Done:1 Retried:0 Failed:0}
}

func ExampleAdvance() {
	asTest(func(t testing.TB) { // in a test, use its own t
		pool := queuetest.Database(t, gen.Migrate)
		client := gen.NewClient(pool)
		if _, err := client.Greet.Enqueue(t.Context(), gen.GreetParams{Name: "Ada"}, framework.Delay(24*time.Hour)); err != nil {
			t.Fatal(err)
		}

		fmt.Println(queuetest.Entries(t, &client.Greet)[0].State)
		queuetest.Advance(t, pool, 24*time.Hour)
		fmt.Println(queuetest.Entries(t, &client.Greet)[0].State)
	})
	// Output:
	// delayed
	// ready
}

func ExampleOutcomeOf() {
	err := fmt.Errorf("send: %w", framework.Throttled(3*time.Second, errors.New("too many requests")))
	fmt.Println(queuetest.OutcomeOf(err) == queuetest.Outcome{Kind: queuetest.Throttled, Delay: 3 * time.Second})
	// Output: true
}

// The application's own tables come first, and then the queues.
func ExampleDatabase() {
	asTest(func(t testing.TB) { // in a test, use its own t
		pool := queuetest.Database(t, queuetest.SQL("CREATE TABLE users (name text); INSERT INTO users VALUES ('Ada')"), gen.Migrate)
		greeted, err := pool.Exec(t.Context(), "INSERT INTO queue.greet (name) SELECT name FROM users")
		if err != nil {
			t.Fatal(err)
		}
		fmt.Println(greeted.RowsAffected(), "enqueued")
	})
	// Output: 1 enqueued
}

// Entries and Now show why a message waits, and for exactly how long.
func ExampleEntries() {
	asTest(func(t testing.TB) { // in a test, use its own t
		pool := queuetest.Database(t, gen.Migrate)
		worker, err := gen.NewWorker(pool, gen.Handlers{Greet: greeter{}}, framework.Config{})
		if err != nil {
			t.Fatal(err)
		}
		client := gen.NewClient(pool)
		if _, err := client.Greet.Enqueue(t.Context(), gen.GreetParams{Name: "Bob"}); err != nil {
			t.Fatal(err)
		}
		queuetest.Drain(t, worker, queuetest.Within(time.Minute))

		for _, entry := range queuetest.Entries(t, &client.Greet, framework.Delayed) {
			fmt.Printf("%s: %s, again in %s\n", entry.Message.Name, entry.Errors[0].Error, entry.DueAt.Sub(queuetest.Now(t, pool)))
		}
	})
	// Output: Bob: not at home, again in 1h0m0s
}

func ExampleNow() {
	asTest(func(t testing.TB) { // in a test, use its own t
		pool := queuetest.Database(t, gen.Migrate)
		began := queuetest.Now(t, pool) // stops the clock
		queuetest.Advance(t, pool, 90*time.Minute)
		fmt.Println(queuetest.Now(t, pool).Sub(began))
	})
	// Output: 1h30m0s
}
