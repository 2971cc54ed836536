package queuetest_test

import (
	"fmt"
	"testing"

	"github.com/qgen-go/qgen/examples/hello/gen"
	"github.com/qgen-go/qgen/framework/queuetest"
)

// EraseEverywhere deletes one person's messages from every queue that has the column.
func Example_eraseEverywhere() {
	asTest(func(t testing.TB) { // in a test, use its own t
		client := gen.NewClient(queuetest.Database(t, gen.Migrate))
		if _, err := client.Greet.EnqueueMany(t.Context(), []gen.GreetParams{{Name: "Ada"}, {Name: "Bob"}, {Name: "Ada"}}); err != nil {
			t.Fatal(err)
		}
		fmt.Println(client.Greet.EraseEverywhere(t.Context(), gen.GreetWhere{Name: new("Ada")}))
	})
	// Output: 2 <nil>
}
