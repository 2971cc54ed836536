package mailer_test

import (
	"testing"

	"github.com/qgen-go/qgen/examples/campaign/app"
	"github.com/qgen-go/qgen/examples/campaign/gen"
	"github.com/qgen-go/qgen/examples/campaign/mailer"
	"github.com/qgen-go/qgen/framework/queuetest"
)

func TestFeedbackCountsABatchInItsTransaction(t *testing.T) {
	pool := queuetest.Database(t, queuetest.SQL(app.Schema), queuetest.SQL("INSERT INTO campaigns (id) VALUES (1), (2)"))
	tx, err := pool.Begin(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	jobs := queuetest.Jobs(gen.Feedback{CampaignID: 1}, gen.Feedback{CampaignID: 2}, gen.Feedback{CampaignID: 1, Bounced: true}, gen.Feedback{CampaignID: 1})
	if err := (mailer.Mailer{}).HandleFeedback(t.Context(), tx, jobs); err != nil {
		t.Fatal(err)
	}

	var delivered, bounced int
	err = tx.QueryRow(t.Context(), "SELECT delivered, bounced FROM campaigns WHERE id = 1").Scan(&delivered, &bounced)
	if err != nil || delivered != 2 || bounced != 1 {
		t.Errorf("%d delivered and %d bounced, want 2 and 1; error: %v", delivered, bounced, err)
	}
}
