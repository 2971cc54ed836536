// This program fills its database, which is then dumped, or drains what a dump holds.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/user/gen"

	"github.com/qgen-go/qgen/framework"
)

var (
	ctx    = context.Background()
	pool   = get(pgxpool.New(ctx, os.Getenv("DATABASE_URL")))
	client = gen.NewClient(pool)
	ran    = make(chan string, 100)
)

func must(err error) {
	if err != nil {
		panic(err)
	}
}

func get[T any](v T, err error) T {
	must(err)
	return v
}

func main() {
	time.AfterFunc(time.Minute, func() { panic("the program is stuck") })
	switch os.Args[1] {
	case "fill":
		fill()
	case "drain":
		drain()
	case "refused":
		_, err := client.Mail.Stats(ctx)
		fmt.Println(err, gen.Migrate(ctx, pool), get(gen.NewWorker(pool, handlers, framework.Config{})).Run(ctx))
	}
}

func fill() {
	must(gen.Migrate(ctx, pool))
	acme, group := framework.WithMetadata(ctx, framework.Metadata{"tenant": "acme"}), get(client.Mail.OpenGroup(ctx))
	mail := get(client.Mail.EnqueueMany(acme, []gen.MailParams{{N: 1, Card: new("tok")}, {N: 2}, {N: 3}}, framework.InGroup(group)))
	must(client.Mail.SealGroup(acme, group, client.Alert.Completion(gen.AlertParams{N: 100, FinalState: "group"})))
	must(client.Mail.Cancel(ctx, mail[2].ID))
	must(client.Mail.SetConcurrency(ctx, 1))
	get(client.Digest.Enqueue(ctx, gen.DigestParams{N: 1}))
	get(client.Latest.Enqueue(ctx, gen.LatestParams{N: 1, Note: "first"}))
	must(client.Tick.SetSchedule(ctx, framework.Schedule{Name: "named", Cron: "@yearly", Missed: framework.MissedEach(3)}, gen.TickParams{Name: new("named")}))
	get(client.Turn.EnqueueMany(ctx, []gen.TurnParams{{N: 2, Region: "eu"}, {N: 3, Region: "eu"}}))
	must(errors.Join(client.Turn.SetWeight(ctx, gen.TurnKey{N: 2}, 5), client.Turn.SetKeyConcurrency(ctx, gen.TurnKey{N: 2}, 3), client.Turn.PauseKey(ctx, gen.TurnKey{N: 3})))
	must(errors.Join(client.Provider.SetKeyRate(ctx, gen.ProviderKey{Region: "eu"}, 100, time.Second), client.Provider.SetGlobalConcurrency(ctx, 4)))
	get(pool.Exec(ctx, "UPDATE qgen.schedules SET next_at = '2020-01-01Z'"))
	must(client.Saga.SignalTip(ctx, get(client.Saga.Enqueue(ctx, gen.SagaParams{N: 1})).ID, gen.Paid{Cents: 20}))
	running, stop := context.WithCancel(ctx)
	go func() {
		defer stop()
		for waits := false; !waits; time.Sleep(10 * time.Millisecond) {
			must(pool.QueryRow(ctx, "SELECT q_awaits IS NOT DISTINCT FROM 'kid' FROM queue.saga").Scan(&waits))
		}
	}()
	must(get(gen.NewWorker(pool, handlers, framework.Config{Queues: []string{"saga"}})).Run(running))
}

func note(ctx context.Context, values ...any) error {
	ran <- fmt.Sprint(values...) + " " + framework.MetadataFrom(ctx)["tenant"]
	return nil
}

var handlers = gen.Handlers{
	Mail: gen.MailHandlerFunc(func(ctx context.Context, job *framework.Job[gen.Mail]) error {
		if job.Message.Card == nil {
			return errors.New("no card")
		}
		return note(ctx, "mail ", *job.Message.Card)
	}),
	Alert: gen.AlertHandlerFunc(func(ctx context.Context, _ pgx.Tx, job *framework.Job[gen.Alert]) error {
		return note(ctx, "alert ", job.Message.N, " ", job.Message.FinalState)
	}),
	Digest: gen.DigestHandlerFunc(func(ctx context.Context, job *framework.Job[gen.Digest]) error {
		return note(ctx, "digest ", job.Message.N)
	}),
	Latest: gen.LatestHandlerFunc(func(ctx context.Context, job *framework.Job[gen.Latest]) error {
		return note(ctx, "latest ", job.Message.Note)
	}),
	Turn: gen.TurnHandlerFunc(func(ctx context.Context, job *framework.Job[gen.Turn]) error {
		return note(ctx, "turn ", job.Message.N)
	}),
	Kid: gen.KidHandlerFunc(func(context.Context, *framework.Job[gen.Kid]) (gen.Paid, error) { return gen.Paid{Cents: 300}, nil }),
	Saga: gen.SagaHandlerFunc(func(ctx context.Context, run *gen.SagaRun, _ *framework.Job[gen.Saga]) error {
		before := get(run.Checkpoint())
		must(run.Set(gen.Paid{Cents: 4000}))
		paid, _ := run.Charge(ctx, func(context.Context) (gen.Paid, error) { return gen.Paid{Cents: 1}, note(ctx, "charged") })
		booked, _ := run.Book(ctx, func(context.Context, pgx.Tx) (gen.Paid, error) { return gen.Paid{Cents: 50000}, note(ctx, "booked") })
		_ = run.Note(ctx, func(context.Context) error { return note(ctx, "noted") })
		tip, _ := run.AwaitTip(ctx, time.Hour)
		_ = run.Nap(ctx, time.Millisecond)
		_ = run.SpawnKid(ctx, gen.KidParams{N: 1})
		kids, err := run.JoinKid(ctx)
		if err != nil {
			return err
		}
		return note(ctx, "saga ", booked.Cents+before.Cents+kids[0].Result.Cents+tip.Cents+paid.Cents)
	}),
	Tick: gen.TickHandlerFunc(func(ctx context.Context, job *framework.Job[gen.Tick]) error {
		return note(ctx, "tick ", job.Message.Name)
	}),
}

func drain() {
	must(gen.Migrate(ctx, pool))
	// However old the dump is, nothing in it is pruned.
	get(pool.Exec(ctx, "UPDATE queue.mail SET q_finished_at = now() WHERE q_state = 'cancelled'"))
	get(pool.Exec(ctx, "SELECT queue.latest_q_enqueue(n => 1, note => 'second')"))
	get(client.Digest.Lookup(ctx, 1))
	running, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	worker := get(gen.NewWorker(pool, handlers, framework.Config{Concurrency: 4}))
	go func() { stopped <- worker.Run(running) }()
	want := []string{"alert 100 group acme", "alert 2 dead acme", "digest 1 ", "latest second ", "mail tok acme", "saga 54321 ", "tick named ", "tick named ", "tick named ", "turn 2 "}
	var got []string
	for range want {
		got = append(got, <-ran)
	}
	stop()
	must(<-stopped)
	if slices.Sort(got); !slices.Equal(got, want) || len(ran) > 0 {
		panic(fmt.Sprintf("%q", got))
	}
	if p := get(client.Mail.GroupProgress(ctx, 1)); p != (framework.GroupProgress{Done: 1, Failed: 2, Sealed: true, Completed: true}) {
		panic(p)
	}
	fmt.Println("drained")
}
