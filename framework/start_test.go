package framework_test

import (
	"context"
	"testing"
	"time"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/fixture/gen"
	"github.com/qgen-go/qgen/internal/pgtest"
)

func TestNewWorkerNamesEachMistake(t *testing.T) {
	r := newRig(t)
	_, err := gen.NewWorker(r.pool, gen.Handlers{Plain: handler[gen.Plain](succeed[gen.Plain])}, framework.Config{})
	r.expectError(err, "queue brisk has no handler", "Handlers.Brisk", "Config.Queues")

	_, err = gen.NewWorker(nil, gen.Handlers{}, framework.Config{
		Queues:       []string{"plian"},
		Overrides:    map[string]framework.QueueConfig{"plain": {Concurrency: -1}, "other": {}},
		Middleware:   []framework.Middleware{nil},
		DrainTimeout: 30,
		PollInterval: -time.Second,
		MaxConns:     1,
	})
	r.expectError(err, `"plian"`, `"other"`, "Concurrency is negative", "Middleware[0]", "DrainTimeout is 30ns", "PollInterval", "MaxConns is 1", "pool is nil")
}

func TestRunRefusesASchemaThatDoesNotFit(t *testing.T) {
	for change, want := range map[string]string{
		"DROP SCHEMA qgen, queue CASCADE":                          "run `qgen migrate`",
		"DELETE FROM qgen.queues":                                  "run `qgen migrate`",
		"UPDATE qgen.queues SET version = 0":                       "the database has 0; run `qgen migrate`",
		"UPDATE qgen.queues SET version = 90, oldest_version = 90": "deploy newer code",
		"ALTER TABLE queue.plain DROP note":                        "qgen migrate --status",
	} {
		t.Run(change, func(t *testing.T) {
			r := newRig(t)
			r.exec(change)
			r.expectError(build(r, r.pool, framework.Config{}, succeed[gen.Plain]).Run(t.Context()), "queue.plain", want)
		})
	}
}

func TestRunRefusesAMissingDatabase(t *testing.T) {
	r := newRig(t)
	pool := pgtest.Connect(t, r.url, withDatabase("no_such_database"))
	r.expectError(build(r, pool, framework.Config{}, succeed[gen.Plain]).Run(t.Context()), "no_such_database")
}

func TestWorkerThatBecomesTooOldStopsLeasing(t *testing.T) {
	r := newRig(t)
	handle, jobs := forward[gen.Plain](1)
	work(r, framework.Config{}, handle)
	r.untilLogged("worker started")
	r.exec("UPDATE qgen.queues SET version = 90, oldest_version = 90; INSERT INTO queue.plain VALUES (1)")
	r.untilLogged("deploy newer code")
	r.untilSQL("SELECT q_token IS NULL FROM queue.plain")
	r.expectRows("plain", "queued/0")
	if len(jobs) > 0 {
		t.Fatal("the old worker handled a message")
	}
	r.exec("UPDATE qgen.queues SET oldest_version = 1")
	await(r, jobs)
}

func TestWorkerRunsOnceAtATime(t *testing.T) {
	r := newRig(t)
	worker := build(r, r.pool, framework.Config{}, succeed[gen.Plain])
	stop := r.run(worker)
	r.untilLogged("worker started")
	r.expectError(worker.Run(t.Context()), "already running")
	r.must(stop())

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r.must(worker.Run(ctx))
	r.fill("plain", 1)
	r.run(worker)
	r.untilDrained("plain")
}
