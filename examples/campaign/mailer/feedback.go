package mailer

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/examples/campaign/gen"
	"github.com/qgen-go/qgen/examples/campaign/gen/db"
	"github.com/qgen-go/qgen/examples/campaign/provider"
	"github.com/qgen-go/qgen/framework"
)

// FetchFeedback enqueues the provider's events but for the first after, and returns how many.
func (m Mailer) FetchFeedback(ctx context.Context, client *gen.Client, after int) (int, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, fmt.Sprintf("%s/events?after=%d", m.URL, after), nil)
	if err != nil {
		return 0, err
	}
	response, err := m.HTTP.Do(request)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close()
	var events []provider.Event
	if err := json.NewDecoder(response.Body).Decode(&events); err != nil {
		return 0, fmt.Errorf("the provider answered %s: %w", response.Status, err)
	}
	many := make([]gen.FeedbackParams, len(events))
	for i, e := range events {
		many[i] = gen.FeedbackParams{CampaignID: e.Campaign, Recipient: e.To, Bounced: e.Bounced}
	}
	receipts, err := client.Feedback.EnqueueMany(ctx, many)
	return len(receipts), err
}

// HandleFeedback adds a batch to the counters, with one write for each campaign.
func (Mailer) HandleFeedback(ctx context.Context, tx pgx.Tx, jobs []*framework.Job[gen.Feedback]) error {
	counts := map[int64]db.CountFeedbackParams{}
	for _, job := range jobs {
		count := counts[job.Message.CampaignID]
		if count.ID = job.Message.CampaignID; job.Message.Bounced {
			count.Bounced++
		} else {
			count.Delivered++
		}
		counts[count.ID] = count
	}
	// Batches that lock campaigns in one order cannot deadlock.
	for _, id := range slices.Sorted(maps.Keys(counts)) {
		if err := db.New(tx).CountFeedback(ctx, counts[id]); err != nil {
			return err
		}
	}
	return nil
}
