package framework_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework"
)

func ExampleDelay() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)

	receipt, err := client.Greet.Enqueue(ctx, gen.GreetParams{Name: "Ada"}, framework.Delay(24*time.Hour))
	orPanic(err)

	entry, err := client.Greet.Get(ctx, receipt.ID)
	orPanic(err)
	fmt.Println(entry.State, "for", entry.DueAt.Sub(entry.EnqueuedAt).Round(time.Hour))
	// Output: delayed for 24h0m0s
}

func ExampleAt() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)

	birthday := time.Date(2115, time.December, 10, 9, 0, 0, 0, time.UTC)
	receipt, err := client.Greet.Enqueue(ctx, gen.GreetParams{Name: "Ada"}, framework.At(birthday))
	orPanic(err)

	entry, err := client.Greet.Get(ctx, receipt.ID)
	orPanic(err)
	fmt.Println(entry.State, "until", entry.DueAt.UTC())
	// Output: delayed until 2115-12-10 09:00:00 +0000 UTC
}

// Each message is due an hour after the one before it.
func ExampleEach() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)

	hourly := framework.Each(func(i int) []framework.EnqueueOption {
		return []framework.EnqueueOption{framework.Delay(time.Duration(i) * time.Hour)}
	})
	receipts, err := client.Greet.EnqueueMany(ctx, []gen.GreetParams{{Name: "Ada"}, {Name: "Bo"}, {Name: "Cy"}}, hourly)
	orPanic(err)

	for _, receipt := range receipts {
		entry, err := client.Greet.Get(ctx, receipt.ID)
		orPanic(err)
		fmt.Println(entry.Message.Name, entry.State, entry.DueAt.Sub(entry.EnqueuedAt).Round(time.Hour))
	}
	// Output:
	// Ada ready 0s
	// Bo delayed 1h0m0s
	// Cy delayed 2h0m0s
}

// A message that is enqueued through WithTx exists only if the transaction commits.
func Example_enqueueInATransaction() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)
	_, err := pool.Exec(ctx, "CREATE TABLE users (name text PRIMARY KEY)")
	orPanic(err)

	signUp := func(tx pgx.Tx) error {
		if _, err := client.WithTx(tx).Greet.Enqueue(ctx, gen.GreetParams{Name: "Ada"}); err != nil {
			return err
		}
		_, err := tx.Exec(ctx, "INSERT INTO users VALUES ('Ada')")
		return err
	}
	for range 2 { // the second time, the name is taken
		fmt.Println("committed:", pgx.BeginFunc(ctx, pool, signUp) == nil)
	}

	stats, err := client.Greet.Stats(ctx)
	orPanic(err)
	fmt.Println("greetings:", stats.Counts[framework.Ready])
	// Output:
	// committed: true
	// committed: false
	// greetings: 1
}

// WithSQL enqueues in a transaction of database/sql.
func ExampleSQL() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)
	db := stdlib.OpenDBFromPool(pool) // or any other *sql.DB for the same database
	defer db.Close()

	tx, err := db.BeginTx(ctx, nil)
	orPanic(err)
	receipt, err := client.WithSQL(tx).Greet.Enqueue(ctx, gen.GreetParams{Name: "Ada"})
	orPanic(err)
	_, err = client.Greet.Get(ctx, receipt.ID)
	fmt.Println("hidden before the commit:", errors.Is(err, framework.ErrNoMessage))

	orPanic(tx.Commit())
	entry, err := client.Greet.Get(ctx, receipt.ID)
	orPanic(err)
	fmt.Println("after it:", entry.State)
	// Output:
	// hidden before the commit: true
	// after it: ready
}

// A hook sees each call that enqueues, and can refuse it by not calling next.
func ExampleEnqueueHook() {
	pool, closePool := database(gen.Migrate)
	defer closePool()

	atMostTwo := func(ctx context.Context, call framework.EnqueueCall, next func(context.Context, string) error) error {
		if call.Count > 2 {
			return fmt.Errorf("%d messages are too many for %s", call.Count, call.Queue)
		}
		return next(ctx, "")
	}
	client := gen.NewClient(pool).WithHook(atMostTwo)
	_, err := client.Greet.EnqueueMany(context.Background(), []gen.GreetParams{{Name: "Ada"}, {Name: "Bo"}, {Name: "Cy"}})
	fmt.Println(err)
	// Output: qgen: enqueue greet: 3 messages are too many for greet
}
