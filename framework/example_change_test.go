package framework_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework"
	keyed "github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// A waiting message is given other values and another time, until it has started or ended.
func Example_changeAMessage() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, greet := context.Background(), gen.NewClient(pool).Greet

	receipt, err := greet.Enqueue(ctx, gen.GreetParams{Name: "Ada"})
	orPanic(err)
	orPanic(greet.Update(ctx, receipt.ID, gen.GreetParams{Name: "Ada Lovelace"}))
	orPanic(greet.Reschedule(ctx, receipt.ID, framework.Delay(time.Hour)))
	entry, err := greet.Get(ctx, receipt.ID)
	orPanic(err)
	fmt.Println(entry.Message.Name, "is", entry.State)

	orPanic(greet.Cancel(ctx, receipt.ID))
	err = greet.Reschedule(ctx, receipt.ID, framework.Delay(0))
	fmt.Println(errors.Is(err, framework.ErrStarted), errors.Is(err, framework.ErrEnded))
	// Output:
	// Ada Lovelace is delayed
	// false true
}

// A message is found and cancelled by its unique key. This queue declares UNIQUE (n).
func Example_byUniqueKey() {
	pool, closePool := database(keyed.Migrate)
	defer closePool()
	ctx, single := context.Background(), keyed.NewClient(pool).Single

	_, err := single.Enqueue(ctx, keyed.SingleParams{N: new(int64(42)), Note: new("reminder")}, framework.Delay(time.Hour))
	orPanic(err)
	entry, err := single.Lookup(ctx, 42)
	orPanic(err)
	fmt.Println(*entry.Message.Note, "is", entry.State)

	orPanic(single.CancelByKey(ctx, 42))
	_, err = single.Lookup(ctx, 42)
	fmt.Println(errors.Is(err, framework.ErrNoMessage))
	// Output:
	// reminder is delayed
	// true
}
