package main

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/examples/tenants/gen"
	"github.com/qgen-go/qgen/examples/tenants/gen/db"
	"github.com/qgen-go/qgen/framework"
)

// tokens is what each call costs.
const tokens = 10

// plans gives each tenant that imports its weight.
var plans = []struct {
	tenant string
	weight int
}{{"free", 1}, {"team", 2}, {"enterprise", 5}}

// newcomer is a tenant that has one document, in the middle of the others' imports.
const newcomer = "newcomer"

// call is one that the provider has answered. A question has no tenant.
type call struct {
	tenant string
	waited time.Duration
}

// provider is both handlers. They do nothing about fairness or the quota.
type provider chan call

func (p provider) HandleSummarise(ctx context.Context, job *framework.Job[gen.Summarise]) error {
	return p.ask(ctx, call{job.Message.Tenant, time.Since(job.EnqueuedAt)})
}

func (p provider) HandleAnswer(ctx context.Context, job *framework.Job[gen.Answer]) error {
	return p.ask(ctx, call{"", time.Since(job.EnqueuedAt)})
}

func (p provider) ask(ctx context.Context, c call) error {
	time.Sleep(20 * time.Millisecond)
	select {
	case p <- c:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func run(ctx context.Context, pool *pgxpool.Pool, backlog, calls int) (report, error) {
	client, answered := gen.NewClient(pool), make(provider, 1000)
	if err := errors.Join(gen.Migrate(ctx, pool), db.New(pool).Clear(ctx)); err != nil {
		return report{}, err
	}
	for _, plan := range plans {
		if err := client.Summarise.SetWeight(ctx, gen.SummariseKey{Tenant: plan.tenant}, plan.weight); err != nil {
			return report{}, err
		}
		if _, err := client.Summarise.EnqueueMany(ctx, slices.Repeat([]gen.SummariseParams{{Tenant: plan.tenant, Tokens: tokens}}, backlog)); err != nil {
			return report{}, err
		}
	}
	worker, err := gen.NewWorker(pool, gen.Handlers{Summarise: answered, Answer: answered}, framework.Config{})
	if err != nil {
		return report{}, err
	}
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() {
		stopped <- worker.Run(ctx)
		stop()
	}()
	r, err := watch(ctx, client, answered, calls)
	stop()
	return r, errors.Join(<-stopped, err)
}

// watch counts so many calls. Half-way through, it enqueues the newcomer's document and a question.
func watch(ctx context.Context, client *gen.Client, answered provider, calls int) (r report, err error) {
	r = report{calls: map[string]int{}, waited: map[string]time.Duration{}}
	for began := time.Now(); err == nil && (r.total < calls || r.calls[newcomer]+r.calls[""] < 2); r.took = time.Since(began) {
		select {
		case c := <-answered:
			r.total, r.calls[c.tenant], r.waited[c.tenant] = r.total+1, r.calls[c.tenant]+1, c.waited
		case <-ctx.Done():
			return r, ctx.Err()
		}
		if r.total == calls/2 {
			if _, err = client.Summarise.Enqueue(ctx, gen.SummariseParams{Tenant: newcomer, Tokens: tokens}); err == nil {
				_, err = client.Answer.Enqueue(ctx, gen.AnswerParams{Tokens: tokens})
			}
		}
	}
	return r, err
}
