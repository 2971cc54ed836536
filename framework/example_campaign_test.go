package framework_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/examples/campaign/app"
	"github.com/qgen-go/qgen/examples/campaign/gen"
	"github.com/qgen-go/qgen/framework"
)

// campaignTables makes the application's own tables, with campaign 1 and two subscribers.
func campaignTables(ctx context.Context, pool *pgxpool.Pool) error {
	_, err := pool.Exec(ctx, app.Schema+`
		INSERT INTO campaigns DEFAULT VALUES;
		INSERT INTO subscribers VALUES (1, 'ada@example.com', 'eu'), (2, 'bo@example.com', 'us')`)
	return err
}

// The queue declares UNIQUE (campaign_id, recipient). EnqueueMany gives a receipt for each input, in their order.
func ExampleReceipt() {
	pool, closePool := database(campaignTables, gen.Migrate)
	defer closePool()

	ada := gen.SendEmailParams{CampaignID: 1, Recipient: "ada@example.com", Region: "eu"}
	bo := gen.SendEmailParams{CampaignID: 1, Recipient: "bo@example.com", Region: "us"}
	receipts, err := gen.NewClient(pool).SendEmail.EnqueueMany(context.Background(), []gen.SendEmailParams{ada, bo, ada})
	orPanic(err)
	fmt.Println("duplicate:", receipts[0].Duplicate, receipts[1].Duplicate, receipts[2].Duplicate)
	fmt.Println("it has its twin's id:", receipts[2].ID == receipts[0].ID)
	// Output:
	// duplicate: false false true
	// it has its twin's id: true
}

// The queue declares delivery = 'at_most_once'. After a plain error the mail may or
// may not have gone, so the message is unknown, and waits for MarkDone or Retry.
func Example_atMostOnce() {
	pool, closePool := database(campaignTables, gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)
	receipt, err := client.SendEmail.Enqueue(ctx, gen.SendEmailParams{CampaignID: 1, Recipient: "ada@example.com", Region: "eu"})
	orPanic(err)

	send := func(context.Context, *framework.Job[gen.SendEmail]) (gen.Receipt, error) {
		return gen.Receipt{}, errors.New("the connection broke before the answer")
	}
	running, config := untilEnded(1, gen.SendEmailQueue)
	worker, err := gen.NewWorker(pool, gen.Handlers{SendEmail: gen.SendEmailHandlerFunc(send)}, config)
	orPanic(err)
	orPanic(worker.Run(running))
	entry, err := client.SendEmail.Get(ctx, receipt.ID)
	orPanic(err)
	fmt.Println(entry.State)

	orPanic(client.SendEmail.MarkDone(ctx, receipt.ID)) // the provider's log shows that it was sent
	entry, err = client.SendEmail.Get(ctx, receipt.ID)
	orPanic(err)
	fmt.Println(entry.State)
	// Output:
	// unknown
	// done
}

// The queue declares delivery = 'transactional' and batch. What the handler writes
// in tx commits with the completion of its messages, so each is counted once.
func Example_transactionalHandler() {
	pool, closePool := database(campaignTables, gen.Migrate)
	defer closePool()
	ctx := context.Background()
	_, err := gen.NewClient(pool).Feedback.EnqueueMany(ctx, []gen.FeedbackParams{
		{CampaignID: 1, Recipient: "ada@example.com"},
		{CampaignID: 1, Recipient: "bo@example.com"},
	})
	orPanic(err)

	count := func(ctx context.Context, tx pgx.Tx, jobs []*framework.Job[gen.Feedback]) error {
		for _, job := range jobs {
			if _, err := tx.Exec(ctx, "UPDATE campaigns SET delivered = delivered + 1 WHERE id = $1", job.Message.CampaignID); err != nil {
				return err
			}
		}
		return nil
	}
	running, config := untilEnded(2, gen.FeedbackQueue)
	worker, err := gen.NewWorker(pool, gen.Handlers{Feedback: gen.FeedbackHandlerFunc(count)}, config)
	orPanic(err)
	orPanic(worker.Run(running))

	var delivered int
	orPanic(pool.QueryRow(ctx, "SELECT delivered FROM campaigns WHERE id = 1").Scan(&delivered))
	fmt.Println(delivered, "delivered")
	// Output: 2 delivered
}

// The queue declares groups = true. A sealed group's completion is enqueued once, when its last member has ended.
func ExampleInGroup() {
	pool, closePool := database(campaignTables, gen.Migrate)
	defer closePool()
	ctx, client := context.Background(), gen.NewClient(pool)

	group, err := client.SendEmail.OpenGroup(ctx)
	orPanic(err)
	_, err = client.SendEmail.EnqueueMany(ctx, []gen.SendEmailParams{
		{CampaignID: 1, Recipient: "ada@example.com", Region: "eu"},
		{CampaignID: 1, Recipient: "bo@example.com", Region: "us"},
	}, framework.InGroup(group))
	orPanic(err)
	then := client.FinishCampaign.Completion(gen.FinishCampaignParams{CampaignID: 1, GroupID: group})
	orPanic(client.SendEmail.SealGroup(ctx, group, then))

	send := func(context.Context, *framework.Job[gen.SendEmail]) (gen.Receipt, error) { return gen.Receipt{}, nil }
	finish := func(ctx context.Context, job *framework.Job[gen.FinishCampaign]) error {
		progress, err := client.SendEmail.GroupProgress(ctx, job.Message.GroupID)
		if err != nil {
			return err
		}
		fmt.Printf("campaign %d is over: %d sent, %d failed\n", job.Message.CampaignID, progress.Done, progress.Failed)
		return nil
	}
	running, config := untilEnded(3, gen.SendEmailQueue, gen.FinishCampaignQueue)
	worker, err := gen.NewWorker(pool, gen.Handlers{
		SendEmail:      gen.SendEmailHandlerFunc(send),
		FinishCampaign: gen.FinishCampaignHandlerFunc(finish),
	}, config)
	orPanic(err)
	orPanic(worker.Run(running))
	// Output: campaign 1 is over: 2 sent, 0 failed
}
