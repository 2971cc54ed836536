package framework_test

import (
	"context"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework"
)

func ExamplePage() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)
	_, err := client.Greet.EnqueueMany(ctx, []gen.GreetParams{{Name: "Ada"}, {Name: "Bo"}, {Name: "Cy"}})
	orPanic(err)

	page := framework.Page{Limit: 2}
	for number := 1; ; number++ {
		listing, err := client.Greet.List(ctx, gen.GreetFilter{}, page)
		orPanic(err)
		for _, entry := range listing.Entries {
			fmt.Printf("page %d: %s\n", number, entry.Message.Name)
		}
		if page.Cursor = listing.Next; page.Cursor == "" {
			break
		}
	}
	// Output:
	// page 1: Ada
	// page 1: Bo
	// page 2: Cy
}

// A paused queue still takes messages, and no worker starts them until Resume.
func ExampleStats() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)
	orPanic(client.Greet.Pause(ctx))
	_, err := client.Greet.EnqueueMany(ctx, []gen.GreetParams{{Name: "Ada"}, {Name: "Bo"}})
	orPanic(err)

	stats, err := client.Greet.Stats(ctx)
	orPanic(err)
	fmt.Printf("ready: %d, paused: %t\n", stats.Counts[framework.Ready], stats.Paused)
	// Output: ready: 2, paused: true
}

// RetryAll makes the messages that match ready now. With no states in its filter, it takes the dead ones.
func ExampleChanges() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)
	_, err := client.Greet.EnqueueMany(ctx, []gen.GreetParams{{Name: "Ada"}, {Name: "Bo"}}, framework.Delay(time.Hour))
	orPanic(err)

	changes, err := client.Greet.RetryAll(ctx, gen.GreetFilter{States: []framework.State{framework.Delayed}})
	orPanic(err)
	fmt.Println(changes.Changed, "were brought forward")
	// Output: 2 were brought forward
}
