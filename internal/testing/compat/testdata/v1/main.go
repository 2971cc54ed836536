// This program fills its database, which is then dumped, or drains what a dump holds.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/netip"
	"os"
	"reflect"
	"slices"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"example.com/user/gen"
	"example.com/user/kinds"

	"github.com/qgen-go/qgen/framework"
)

var (
	ctx    = context.Background()
	pool   = get(pgxpool.New(ctx, os.Getenv("DATABASE_URL")))
	client = gen.NewClient(pool)
	moment = time.Date(2031, 2, 3, 4, 5, 6, 7000, time.UTC)
	typed  = gen.Typed{
		Small: new(int16(1)), Medium: new(int32(2)), Single: new(float32(0.1)), Double: new(0.2), Exact: new("3.50"), Short: new("abc"), Fixed: new("xyz"),
		Flag: new(true), Blob: []byte{0, 1}, Key: &uuid.UUID{1}, Day: new(time.Date(2031, 2, 3, 0, 0, 0, 0, time.UTC)), Clock: new(time.Hour),
		Wall: &moment, Moment: &moment, Span: new(time.Minute), Doc: json.RawMessage(`{"a":1}`), Tree: json.RawMessage(`[1]`),
		Host: new(netip.MustParseAddr("::1")), Net: new(netip.MustParsePrefix("10.0.0.0/8")), Tone: gen.ToneFestive, Amount: new(int64(5)), Words: []string{"a,b"},
		Address: &kinds.Address{Street: "High"}, Account: new(kinds.Account(7)), Code: &kinds.Code{Text: "c"}, Level: new(slog.LevelWarn), Subnet: new(netip.MustParsePrefix("10.1.2.3/8")),
	}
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

func typedParams() (p gen.TypedParams) {
	for field, value := range reflect.ValueOf(typed).Fields() {
		if field.Name != "Tone" {
			reflect.ValueOf(&p).Elem().FieldByName(field.Name).Set(value)
		}
	}
	p.Tone = &typed.Tone
	return p
}

func fill() {
	get(pool.Exec(ctx, "CREATE TABLE public.blocked (n bigint PRIMARY KEY); INSERT INTO blocked VALUES (3)"))
	must(gen.Migrate(ctx, pool))
	group := get(client.Mail.OpenGroup(ctx))
	get(client.Mail.EnqueueMany(ctx, []gen.MailParams{{N: 1, Note: new("first")}, {N: 2}, {N: 3}}, framework.InGroup(group), framework.Priority(2)))
	must(client.Mail.SealGroup(ctx, group, client.Log.Completion(gen.LogParams{N: 100, FinalState: "group"})))
	get(client.Mail.Enqueue(ctx, gen.MailParams{N: 4}, framework.At(time.Date(2200, 1, 1, 0, 0, 0, 0, time.UTC))))
	get(client.Mail.EnqueueMany(ctx, []gen.MailParams{{N: 5}, {N: 6}, {N: 7}, {N: 8}, {N: 9}}))
	get(client.Event.EnqueueMany(ctx, []gen.EventParams{{N: 1, Account: "a"}, {N: 2, Account: "a"}, {N: 3, Account: "b"}, {N: 4, Account: "b"}}))
	get(client.Ask.EnqueueMany(ctx, []gen.AskParams{{N: 1, Region: "eu"}, {N: 2, Region: "eu"}}))
	get(client.Post.EnqueueMany(ctx, []gen.PostParams{{N: 11}, {N: 11}}))
	get(client.Typed.Enqueue(ctx, typedParams()))
	must(client.Typed.SetSchedule(ctx, framework.Schedule{Name: "yearly", Cron: "@yearly"}, typedParams()))
	must(client.Mail.SetRate(ctx, 400, time.Second))
	must(client.Ask.SetKeyRate(ctx, gen.AskKey{Region: "eu"}, 400, time.Second))
	must(client.Post.Pause(ctx))
	// What workers would have left, among them one that has died.
	get(pool.Exec(ctx, `
		UPDATE queue.mail SET q_attempt = 1, q_errors = jsonb_build_array(jsonb_build_object('attempt', 1, 'at', now(), 'error', 'no')) WHERE n = 1 OR n > 4;
		UPDATE queue.mail SET q_token = 1, q_leased_until = now(), q_claimed = n = 5 WHERE n IN (2, 5);
		UPDATE queue.mail SET q_finished_at = now(), q_state = (ARRAY['done', 'dead', 'unknown', 'cancelled'])[n - 5]::queue.q_state WHERE n > 5;
		UPDATE queue.event SET q_stage = 1 + n % 2;
		UPDATE queue.event SET q_state = 'dead', q_finished_at = now() WHERE n = 1;
		UPDATE queue.event SET q_token = 1, q_leased_until = now(), q_attempt = 1 WHERE n = 3;
		UPDATE queue.ask SET q_state = 'done', q_stage = 3, q_finished_at = now(), q_result_twice = 2 WHERE n = 1;
		UPDATE qgen.schedules SET next_at = '2020-01-01Z'`))
}

var (
	mu  sync.Mutex
	ran []string
)

func note(values ...any) error {
	mu.Lock()
	defer mu.Unlock()
	ran = append(ran, fmt.Sprint(values...))
	return nil
}

var handlers = gen.Handlers{
	Mail:  gen.MailHandlerFunc(func(_ context.Context, job *framework.Job[gen.Mail]) error { return note("mail ", job.Message.N) }),
	Event: gen.EventHandlerFunc(func(_ context.Context, job *framework.Job[gen.Event]) error { return note("event ", job.Message.N) }),
	Post: gen.PostHandlerFunc(func(_ context.Context, _ pgx.Tx, job *framework.Job[gen.Post]) error {
		return note("post ", job.Message.N)
	}),
	Ask: gen.AskHandlerFunc(func(_ context.Context, job *framework.Job[gen.Ask]) (gen.Answer, error) {
		return gen.Answer{Twice: 2 * job.Message.N}, note("ask ", job.Message.N)
	}),
	Log: gen.LogHandlerFunc(func(_ context.Context, jobs []*framework.Job[gen.Log]) error {
		for _, job := range jobs {
			note("log ", job.Message.N, " ", job.Message.FinalState)
		}
		return nil
	}),
	Typed: gen.TypedHandlerFunc(func(_ context.Context, job *framework.Job[gen.Typed]) error {
		if job.Message.Small == nil { // the declared schedule, in the year's first instant
			return nil
		}
		return note("typed ", reflect.DeepEqual(job.Message, typed), " ", !job.ScheduledAt.IsZero())
	}),
}

func drain() {
	must(gen.Migrate(ctx, pool))
	// However old the dump is, nothing in it expires.
	get(pool.Exec(ctx, `UPDATE queue.typed SET q_enqueued_at = now();
		UPDATE queue.mail SET q_finished_at = now() WHERE q_state = 'done'; UPDATE queue.ask SET q_finished_at = now() WHERE q_state = 'done'`))
	for _, state := range []framework.State{framework.Ready, framework.Running, framework.Delayed, framework.Done, framework.Dead, framework.Unknown, framework.Cancelled} {
		if get(client.Mail.Stats(ctx)).Counts[state] == 0 {
			panic("no mail is " + state)
		}
	}
	if get(client.Event.Stats(ctx)).Counts[framework.Blocked] != 2 || !get(client.Post.Stats(ctx)).Paused {
		panic("the blocked events or the pause are gone")
	}
	running, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- get(gen.NewWorker(pool, handlers, framework.Config{})).Run(running) }()
	must(client.Post.Resume(ctx))
	get(client.Event.RetryAll(ctx, gen.EventFilter{}))
	get(client.Event.Enqueue(ctx, gen.EventParams{N: 5, Account: "a"}))
	if get(client.Ask.Await(ctx, 1)).Twice != 2 || get(client.Ask.Await(ctx, 2)).Twice != 4 {
		panic("a result is wrong")
	}
	want := []string{
		"ask 2", "event 1", "event 2", "event 3", "event 4", "event 5", "log 1 done", "log 100 group", "log 2 done", "log 3 cancelled", "log 5 unknown",
		"mail 1", "mail 2", "post 11", "typed true false", "typed true true",
	}
	for count := 0; count < len(want); time.Sleep(10 * time.Millisecond) {
		mu.Lock()
		count = len(ran)
		mu.Unlock()
	}
	stop()
	must(<-stopped)
	before := func(a, b string) bool { return slices.Index(ran, a) < slices.Index(ran, b) }
	if !slices.Equal(slices.Sorted(slices.Values(ran)), want) || !before("event 1", "event 2") || !before("event 2", "event 5") || !before("event 3", "event 4") {
		panic(fmt.Sprintf("%q", ran))
	}
	var left string
	must(pool.QueryRow(ctx, "SELECT string_agg(q_state::text, ' ' ORDER BY n) FROM queue.mail").Scan(&left))
	if left != "done done cancelled queued unknown done dead unknown cancelled" {
		panic(left)
	}
	fmt.Println("drained")
}
