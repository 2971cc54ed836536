package main

import (
	"context"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework/queuetest"
)

// send runs a campaign, and checks what must hold of any.
func send(t *testing.T, pool *pgxpool.Pool, s settings) report {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	r, err := run(ctx, pool, s, t.Output())
	if err != nil {
		t.Fatal(err)
	}
	if r.Doubles != 0 || r.Sent != int64(r.Accepted) || r.Sent+r.Cancelled != int64(s.recipients) || r.Delivered+r.Bounced != r.Sent {
		t.Errorf("the counts of %d emails do not add up: %+v", s.recipients, r)
	}
	if r.NotSent != r.Cancelled || r.Queued != 0 {
		t.Errorf("the group completed with the wrong count, or too soon: %+v", r)
	}
	var ids, misfits int64
	err = pool.QueryRow(ctx, `SELECT count(DISTINCT provider_id), count(*) FILTER (WHERE (state = 'done') = (provider_id IS NULL)) FROM sends`).Scan(&ids, &misfits)
	if err != nil || ids != r.Sent || misfits != 0 {
		t.Errorf("%d emails were sent, with %d provider ids recorded and %d that do not fit their state; error %v", r.Sent, ids, misfits, err)
	}
	return r
}

func TestOnlyThoseWhoConsentGetOneEmail(t *testing.T) {
	t.Parallel()
	pool := queuetest.Database(t)
	send(t, pool, settings{recipients: 200, quota: 2000, rate: 400, latency: 10 * time.Millisecond, cancelAfter: -1})

	// The first to unsubscribe does so after the emails are enqueued, and before any is sent.
	var first string
	var wronglyCancelled int
	err := pool.QueryRow(t.Context(), `
		SELECT (array_agg(m.q_state::text ORDER BY s.unsubscribed_at))[1],
			count(*) FILTER (WHERE m.q_state = 'cancelled' AND s.unsubscribed_at IS NULL)
		FROM queue.send_email m JOIN subscribers s ON s.email = m.recipient`).Scan(&first, &wronglyCancelled)
	if err != nil || first != "cancelled" || wronglyCancelled != 0 {
		t.Errorf("the first to unsubscribe has a %s email, and %d subscribers have cancelled ones; error %v", first, wronglyCancelled, err)
	}
}

func TestRateAboveTheQuotaLosesNothing(t *testing.T) {
	t.Parallel()
	send(t, queuetest.Database(t), settings{recipients: 40, quota: 100, rate: 1000, cancelAfter: -1})
}

func TestCancelledCampaignSendsNothing(t *testing.T) {
	t.Parallel()
	if r := send(t, queuetest.Database(t), settings{recipients: 50, quota: 1000, rate: 1000, cancelAfter: 0}); r.Accepted != 0 {
		t.Errorf("the provider got %d emails", r.Accepted)
	}
}
