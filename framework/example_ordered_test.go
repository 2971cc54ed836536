package framework_test

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/qgen-go/qgen/examples/webhooks/gen"
	"github.com/qgen-go/qgen/framework"
)

// The queue declares key = 'endpoint_id' and ordered = true. An endpoint's
// events run one at a time and in order, also while one waits for a retry.
func Example_orderedKeys() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	_, err := gen.NewClient(pool).Deliver.EnqueueMany(context.Background(), []gen.DeliverParams{
		{EndpointID: 7, Sequence: 1, Payload: []byte(`"created"`)},
		{EndpointID: 7, Sequence: 2, Payload: []byte(`"paid"`)},
		{EndpointID: 7, Sequence: 3, Payload: []byte(`"shipped"`)},
	})
	orPanic(err)

	deliver := func(_ context.Context, job *framework.Job[gen.Deliver]) error {
		fmt.Printf("%s, attempt %d\n", job.Message.Payload, job.Attempt)
		if job.Message.Sequence == 2 && job.Attempt == 1 {
			return framework.RetryAfter(50*time.Millisecond, errors.New("the endpoint is busy"))
		}
		return nil
	}
	running, config := untilEnded(3)
	worker, err := gen.NewWorker(pool, gen.Handlers{Deliver: gen.DeliverHandlerFunc(deliver)}, config)
	orPanic(err)
	orPanic(worker.Run(running))
	// Output:
	// "created", attempt 1
	// "paid", attempt 1
	// "paid", attempt 2
	// "shipped", attempt 1
}
