package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/examples/campaign/app"
	"github.com/qgen-go/qgen/examples/campaign/gen"
	"github.com/qgen-go/qgen/examples/campaign/gen/db"
	"github.com/qgen-go/qgen/examples/campaign/mailer"
	"github.com/qgen-go/qgen/examples/campaign/provider"
	"github.com/qgen-go/qgen/framework"
)

// campaign is one run.
type campaign struct {
	settings
	id       int64
	group    int64
	sealed   bool
	queries  *db.Queries
	client   *gen.Client
	provider *provider.Provider
	mailer   mailer.Mailer
	out      io.Writer
}

func run(ctx context.Context, pool *pgxpool.Pool, s settings, out io.Writer) (report, error) {
	if _, err := pool.Exec(ctx, app.Schema); err != nil {
		return report{}, err
	}
	if err := gen.Migrate(ctx, pool); err != nil {
		return report{}, err
	}
	c := &campaign{settings: s, queries: db.New(pool), client: gen.NewClient(pool), provider: provider.New(s.quota, s.latency), out: out}
	server := httptest.NewServer(c.provider.Handler())
	defer server.Close()

	// A message holds a slot during its call, and while it waits for its start time.
	concurrency := 10 + int(float64(s.rate)*(s.latency+500*time.Millisecond).Seconds())
	c.mailer = mailer.Mailer{URL: server.URL, HTTP: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: concurrency}}}
	records := mailer.Records{Client: c.client, Queries: c.queries}
	handlers := gen.Handlers{SendEmail: c.mailer, Feedback: c.mailer, RecordSend: records, FinishCampaign: records}
	worker, err := gen.NewWorker(pool, handlers, framework.Config{
		Overrides: map[string]framework.QueueConfig{"send_email": {Concurrency: concurrency}},
	})
	if err != nil {
		return report{}, err
	}
	if err := c.prepare(ctx); err != nil {
		return report{}, err
	}

	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() {
		stopped <- worker.Run(ctx)
		stop()
	}()
	result, err := c.watch(ctx)
	stop()
	return result, errors.Join(<-stopped, err)
}

func (c *campaign) prepare(ctx context.Context) (err error) {
	if err := c.queries.ForgetLastRun(ctx); err != nil {
		return err
	}
	if err := c.queries.Subscribe(ctx, int64(c.recipients)); err != nil {
		return err
	}
	for region, tenths := range provider.Tenths {
		if err := c.client.SendEmail.SetKeyRate(ctx, gen.SendEmailKey{Region: region}, c.rate*tenths, 10*time.Second); err != nil {
			return err
		}
	}
	if c.id, err = c.queries.CreateCampaign(ctx); err != nil {
		return err
	}
	if c.group, err = c.client.SendEmail.OpenGroup(ctx); err != nil {
		return err
	}
	enqueued, err := c.expand(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.out, "Campaign %d: %d emails at %d/s, to a provider that takes %s a call and %d/s.\n", c.id, enqueued, c.rate, c.latency, c.quota)
	return c.interfere(ctx, 0, 0)
}

func (c *campaign) expand(ctx context.Context) (int64, error) {
	return c.queries.ExpandCampaign(ctx, db.ExpandCampaignParams{CampaignID: c.id, GroupID: c.group})
}

// seal expands the campaign once more, as a program would that had crashed
// before it got here, and then closes its group.
func (c *campaign) seal(ctx context.Context, sent int64) error {
	enqueued, err := c.expand(ctx)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.out, "Expanded again with %d already sent: %d new emails.\n", sent, enqueued)
	c.sealed = true
	return c.client.SendEmail.SealGroup(ctx, c.group,
		c.client.FinishCampaign.Completion(gen.FinishCampaignParams{CampaignID: c.id, GroupID: c.group}))
}

// interfere plays the people who change their minds once the emails are enqueued.
func (c *campaign) interfere(ctx context.Context, step int, elapsed time.Duration) error {
	if c.cancelAfter >= 0 && elapsed >= c.cancelAfter {
		if err := c.queries.CancelCampaign(ctx, c.id); err != nil {
			return err
		}
	}
	if step >= 50 {
		return nil
	}
	// The stride spreads them over the list, ahead of the sending and behind it.
	return c.queries.Unsubscribe(ctx, int64(7+379*step)%1000)
}

// watch fetches feedback and prints progress, until the campaign has settled.
func (c *campaign) watch(ctx context.Context) (report, error) {
	const stepsPerSecond = 4
	began, fetched, tick := time.Now(), 0, time.Tick(time.Second/stepsPerSecond)
	for step := 1; ; step++ {
		select {
		case <-ctx.Done():
			return report{}, ctx.Err()
		case <-tick:
		}
		if err := c.interfere(ctx, step, time.Since(began)); err != nil {
			return report{}, err
		}
		n, err := c.mailer.FetchFeedback(ctx, c.client, fetched)
		if err != nil {
			return report{}, err
		}
		fetched += n
		progress, err := c.queries.Progress(ctx, c.id)
		if err != nil {
			return report{}, err
		}
		if !c.sealed && (progress.Sent > 0 || progress.Queued == 0) {
			if err := c.seal(ctx, progress.Sent); err != nil {
				return report{}, err
			}
		}
		r := report{progress, c.provider.Stats(), time.Since(began)}
		if r.settled() {
			r.printSummary(c.out)
			return r, nil
		}
		if step%stepsPerSecond == 0 {
			r.printProgress(c.out)
		}
	}
}
