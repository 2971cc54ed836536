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

	"github.com/qgen-go/qgen/examples/webhooks/customers"
	"github.com/qgen-go/qgen/examples/webhooks/gen"
	"github.com/qgen-go/qgen/examples/webhooks/gen/db"
	"github.com/qgen-go/qgen/examples/webhooks/sender"
	"github.com/qgen-go/qgen/framework"
)

// simulation is one run.
type simulation struct {
	settings
	queries *db.Queries
	client  *gen.Client
	servers *customers.Servers
	out     io.Writer
}

// report is what the endpoints had seen when the ordinary ones had all their events, and at the end.
type report struct{ beforeRepair, atEnd customers.Stats }

func run(ctx context.Context, pool *pgxpool.Pool, s settings, out io.Writer) (report, error) {
	if err := gen.Migrate(ctx, pool); err != nil {
		return report{}, err
	}
	sim := &simulation{settings: s, queries: db.New(pool), client: gen.NewClient(pool), servers: customers.New(s.latency), out: out}
	server := httptest.NewServer(sim.servers)
	defer server.Close()

	worker, err := gen.NewWorker(pool, gen.Handlers{Deliver: sender.Sender{
		HTTP: &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: 100}},
		URL:  func(endpoint int64) string { return fmt.Sprintf("%s/%d", server.URL, endpoint) },
	}}, framework.Config{})
	if err != nil {
		return report{}, err
	}
	if err := sim.prepare(ctx); err != nil {
		return report{}, err
	}

	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error, 1)
	go func() {
		stopped <- worker.Run(ctx)
		stop()
	}()
	result, err := sim.watch(ctx)
	stop()
	return result, errors.Join(<-stopped, err)
}

// prepare enqueues in the worst order for the ordinary endpoints: last.
func (s *simulation) prepare(ctx context.Context) error {
	if err := s.queries.ForgetLastRun(ctx); err != nil {
		return err
	}
	var events []gen.DeliverParams
	add := func(endpoint, count int64) {
		for n := range count {
			events = append(events, gen.DeliverParams{EndpointID: endpoint, Sequence: n + 1, Payload: []byte(`{"type": "invoice.paid"}`)})
		}
	}
	add(customers.Huge, s.backlog)
	add(customers.Broken, s.events)
	for n := range s.endpoints {
		add(customers.FirstOrdinary+n, s.events)
	}
	fmt.Fprintf(s.out, "%d events for a huge endpoint, then %d each for a broken one and %d ordinary ones.\n", s.backlog, s.events, s.endpoints)
	_, err := s.client.Deliver.EnqueueMany(ctx, events) // keeps their order
	return err
}

func (s *simulation) watch(ctx context.Context) (r report, err error) {
	began := time.Now()
	r.beforeRepair, err = s.until(ctx, began, func(seen customers.Stats) bool { return seen.Ordinary == s.endpoints*s.events })
	if err != nil {
		return r, err
	}
	backlogs, err := s.queries.Backlogs(ctx)
	if err != nil {
		return r, err
	}
	fmt.Fprintf(s.out, "The ordinary endpoints have all their events after %.1fs.\n", time.Since(began).Seconds())
	for _, b := range backlogs {
		if b.EndpointID == customers.Broken {
			fmt.Fprintf(s.out, "The broken one has %d waiting, the first at attempt %d. It is repaired now.\n", b.Events, b.Attempts)
		}
	}
	s.servers.Repair()
	if r.atEnd, err = s.until(ctx, began, func(seen customers.Stats) bool { return seen.Broken == s.events }); err != nil {
		return r, err
	}
	fmt.Fprintf(s.out, "\nFinished in %.1fs: %d events out of order, %d calls refused. The huge endpoint has %d to go.\n",
		time.Since(began).Seconds(), r.atEnd.Disordered, r.atEnd.Refused, s.backlog-r.atEnd.Huge)
	return r, nil
}

// until prints progress until done is true.
func (s *simulation) until(ctx context.Context, began time.Time, done func(customers.Stats) bool) (customers.Stats, error) {
	look, show := time.Tick(50*time.Millisecond), time.Tick(time.Second)
	for {
		seen := s.servers.Stats()
		if done(seen) {
			return seen, nil
		}
		select {
		case <-ctx.Done():
			return seen, ctx.Err()
		case <-look:
		case <-show:
			fmt.Fprintf(s.out, "%4.0fs  delivered: ordinary %6d  huge %5d  broken %4d\n", time.Since(began).Seconds(), seen.Ordinary, seen.Huge, seen.Broken)
		}
	}
}
