package queuetest_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework/queuetest"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// The queue declares UNIQUE (n) and unique_per = '1h', so a key has one message in each hour of the clock.
func ExampleAdvance_uniquePer() {
	asTest(func(t testing.TB) { // in a test, use its own t
		pool := queuetest.Database(t, gen.Migrate)
		client := gen.NewClient(pool)
		now := queuetest.Now(t, pool)
		onTheHour := now.Truncate(time.Hour).Add(time.Hour).Sub(now)
		for _, wait := range []time.Duration{onTheHour, 59 * time.Minute, time.Minute} {
			queuetest.Advance(t, pool, wait)
			receipt, err := client.Digest.Enqueue(t.Context(), gen.DigestParams{N: 7})
			if err != nil {
				t.Fatal(err)
			}
			fmt.Printf("minute %d: %+v\n", queuetest.Now(t, pool).UTC().Minute(), receipt)
		}
	})
	// Output:
	// minute 0: {ID:1 Duplicate:false}
	// minute 59: {ID:1 Duplicate:true}
	// minute 0: {ID:3 Duplicate:false}
}
