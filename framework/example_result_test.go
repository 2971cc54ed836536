package framework_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/qgen-go/qgen/examples/polyglot/gen"
	"github.com/qgen-go/qgen/framework"
)

// The queue declares priorities = 2. The welcome is enqueued last, and starts first.
func ExamplePriority() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)
	_, err := client.SendEmail.Enqueue(ctx, gen.SendEmailParams{Recipient: "ada@example.com", Template: gen.TemplateDigest}, framework.Priority(2))
	orPanic(err)
	_, err = client.SendEmail.Enqueue(ctx, gen.SendEmailParams{Recipient: "bo@example.com", Template: gen.TemplateWelcome})
	orPanic(err)

	send := func(_ context.Context, job *framework.Job[gen.SendEmail]) (gen.Sent, error) {
		fmt.Println(job.Message.Template, "at level", job.Priority)
		return gen.Sent{}, nil
	}
	running, config := untilEnded(2)
	config.Concurrency = 1
	worker, err := gen.NewWorker(pool, gen.Handlers{SendEmail: gen.SendEmailHandlerFunc(send)}, config)
	orPanic(err)
	orPanic(worker.Run(running))
	// Output:
	// welcome at level 1
	// digest at level 2
}

// The queue declares result and retain, so Await gives any process what the handler returned.
func Example_awaitAResult() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)

	send := func(_ context.Context, job *framework.Job[gen.SendEmail]) (gen.Sent, error) {
		return gen.Sent{MessageID: fmt.Sprint("mail-", job.Message.UserID)}, nil
	}
	running, config := untilEnded(1)
	worker, err := gen.NewWorker(pool, gen.Handlers{SendEmail: gen.SendEmailHandlerFunc(send)}, config)
	orPanic(err)
	receipt, err := client.SendEmail.Enqueue(ctx, gen.SendEmailParams{UserID: 7, Recipient: "ada@example.com", Template: gen.TemplateWelcome})
	orPanic(err)
	stopped := make(chan error)
	go func() { stopped <- worker.Run(running) }()

	sent, err := client.SendEmail.Await(ctx, receipt.ID)
	orPanic(err)
	fmt.Println(sent.MessageID)
	orPanic(<-stopped)
	// Output: mail-7
}

func ExampleUnsuccessfulError() {
	pool, closePool := database(gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)
	receipt, err := client.SendEmail.Enqueue(ctx, gen.SendEmailParams{Recipient: "ada@example.com", Template: gen.TemplateWelcome})
	orPanic(err)
	orPanic(client.SendEmail.Cancel(ctx, receipt.ID))

	_, err = client.SendEmail.Await(ctx, receipt.ID)
	if ended, ok := errors.AsType[*framework.UnsuccessfulError](err); ok {
		fmt.Println("no result, as the message is", ended.State)
	}
	// Output: no result, as the message is cancelled
}
