package integration

import (
	"context"
	"slices"
	"strconv"
	"testing"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func TestHigherLevelIsTakenFirst(t *testing.T) {
	r := newRig(t)
	enqueue := func(level int, numbers ...int64) error {
		_, err := r.client.Ranked.EnqueueMany(t.Context(), mapped(numbers, func(n int64) gen.RankedParams { return gen.RankedParams{N: n} }), framework.Priority(level))
		return err
	}
	r.Must(enqueue(3, 31, 32, 33))
	r.Must(enqueue(2, 21))
	r.Exec("INSERT INTO queue.ranked VALUES (11)")
	order := make(chan int64, 10)
	work(r, concurrency("ranked", 1), func(_ context.Context, job *framework.Job[gen.Ranked]) error {
		if order <- job.Message.N; job.Message.N == 31 {
			return enqueue(1, 12, 13)
		}
		return nil
	})
	var got []int64
	for range 7 {
		got = append(got, await(r, order))
	}
	if want := []int64{11, 21, 31, 12, 13, 32, 33}; !slices.Equal(got, want) {
		t.Errorf("the order is %v, want %v", got, want)
	}
	r.expectError(enqueue(4, 1), "no priority 4", "priorities = 3")
	_, err := r.client.Plain.Enqueue(t.Context(), gen.PlainParams{}, framework.Priority(2))
	r.expectError(err, "priorities = 1")
}

func TestNoLevelStrandsUnderChurn(t *testing.T) {
	r := newRig(t)
	const keys, each = 9, 100
	book := newKeyBook(r, 3)
	churn(r, 3, keys, each, func(ctx context.Context, job *framework.Job[gen.Ranked]) error {
		return book.handle(ctx, strconv.FormatInt(job.Message.N/1000, 10), job.Message.N%1000, false)
	}, func(client *gen.Client, key int, numbers []int64) error {
		many := mapped(numbers, func(n int64) gen.RankedParams { return gen.RankedParams{N: int64(key)*1000 + n} })
		_, err := client.Ranked.EnqueueMany(t.Context(), many, framework.Priority(1+key%3))
		return err
	})
	r.untilDrained("ranked")
	book.expectAll(keys, each)
}

func TestOneReceiveSpansTheLevels(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.ranked (n, q_priority) SELECT n, 1 + n % 3 FROM generate_series(1, 12) n")
	finish := make(chan bool)
	defer close(finish)
	work(r, concurrency("ranked", 10), func(context.Context, *framework.Job[gen.Ranked]) error {
		<-finish
		return nil
	})
	r.untilSQL("SELECT count(q_token) = 10 FROM queue.ranked")
	r.expect("1 {3,3}", "SELECT count(DISTINCT q_token) || ' ' || (array_agg(q_priority) FILTER (WHERE q_token IS NULL))::text FROM queue.ranked")
}
