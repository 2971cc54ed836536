package mailer

import (
	"context"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/examples/campaign/gen"
	"github.com/qgen-go/qgen/examples/campaign/gen/db"
	"github.com/qgen-go/qgen/framework"
)

// Records writes down how emails and campaigns end.
type Records struct {
	Client  *gen.Client
	Queries *db.Queries
}

// HandleRecordSend keeps each email's outcome and the provider's id for it, for longer than the queue does.
func (r Records) HandleRecordSend(ctx context.Context, tx pgx.Tx, jobs []*framework.Job[gen.RecordSend]) error {
	for _, job := range jobs {
		m := job.Message
		err := r.Queries.WithTx(tx).RecordSend(ctx, db.RecordSendParams{
			CampaignID: m.CampaignID, Recipient: m.Recipient, State: m.FinalState, ProviderID: m.ProviderID,
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// HandleFinishCampaign marks a campaign as finished. A second run changes nothing.
func (r Records) HandleFinishCampaign(ctx context.Context, job *framework.Job[gen.FinishCampaign]) error {
	notSent, err := r.Client.SendEmail.GroupFailures(ctx, job.Message.GroupID)
	if err != nil {
		return err
	}
	return r.Queries.FinishCampaign(ctx, db.FinishCampaignParams{ID: job.Message.CampaignID, NotSent: notSent})
}
