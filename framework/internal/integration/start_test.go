package integration

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func TestNewWorkerNamesEachMistake(t *testing.T) {
	r := newRig(t)
	_, err := gen.NewWorker(r.Pool, gen.Handlers{Plain: handler[gen.Plain](succeed[gen.Plain])}, framework.Config{})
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
			r.Exec(change)
			r.expectError(build(r, r.Pool, framework.Config{}, succeed[gen.Plain]).Run(t.Context()), "queue.plain", want)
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
	r.Exec("UPDATE qgen.queues SET version = 90, oldest_version = 90; INSERT INTO queue.plain VALUES (1)")
	r.untilLogged("deploy newer code")
	r.untilSQL("SELECT q_token IS NULL FROM queue.plain")
	r.expectRows("plain", "queued/0")
	if len(jobs) > 0 {
		t.Fatal("the old worker handled a message")
	}
	r.Exec("UPDATE qgen.queues SET oldest_version = 1")
	await(r, jobs)
}

func TestWorkerRunsOnceAtATime(t *testing.T) {
	r := newRig(t)
	worker := build(r, r.Pool, framework.Config{}, succeed[gen.Plain])
	stop := r.run(worker)
	r.untilLogged("worker started")
	r.expectError(worker.Run(t.Context()), "already running")
	r.Must(stop())

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r.Must(worker.Run(ctx))
	r.fill("plain", 1)
	r.run(worker)
	r.untilDrained("plain")
}

// asRole returns a pool that acts as a new role, with the given grants.
func (r *rig) asRole(grants func(role string) string) *pgxpool.Pool {
	role := "qgen_test_" + strings.ToLower(rand.Text())
	r.Exec("CREATE ROLE " + role + "; GRANT " + role + " TO CURRENT_USER")
	r.Cleanup(func() {
		_, err := r.Pool.Exec(context.Background(), "DROP OWNED BY "+role+"; DROP ROLE "+role)
		r.Must(err)
	})
	r.Exec(grants(role))
	return pgtest.Connect(r, r.url, withSetting("role", role))
}

func TestPrintedGrantsAreEnough(t *testing.T) {
	r := newRig(t)
	p, err := project.Load("../../../internal/testing/fixture")
	r.Must(err)
	schema, err := check.Project(p)
	r.Must(err)
	as := func(grants func(*model.Schema, string) string) *pgxpool.Pool {
		return r.asRole(func(role string) string { return grants(schema, role) })
	}
	producer, worker := as(layout.ProducerGrants), as(layout.WorkerGrants)
	r.expectError(build(r, producer, framework.Config{}, succeed[gen.Brisk]).Run(t.Context()), "qgen grants")

	_, err = gen.NewClient(producer).Brisk.Enqueue(t.Context(), gen.BriskParams{})
	r.Must(err)
	_, err = gen.NewClient(producer).Brisk.EnqueueMany(t.Context(), make([]gen.BriskParams, 2))
	r.Must(err)
	// One to reclaim and one to prune.
	r.Exec(`UPDATE queue.brisk SET q_token = 1 WHERE q_id = 1; UPDATE queue.brisk SET q_state = 'done', q_finished_at = '2001-01-01' WHERE q_id = 2`)
	r.run(build(r, worker, framework.Config{}, func(ctx context.Context, job *framework.Job[gen.Brisk]) error {
		if job.Attempt == 1 {
			return errors.New("again")
		}
		_, err := r.Pool.Exec(ctx, "SELECT pg_sleep(1.2)") // needs a renewal
		return err
	}))
	r.untilDrained("brisk")
	r.expectRows("brisk", "done/2 done/2")

	r.Must(gen.NewClient(producer).BulkMail.SetRate(t.Context(), 100, time.Second))
	r.fill("bulk_mail", 5)
	r.fill("mail", 1)
	r.run(buildFor(r, worker, framework.Config{}, batchHandler[gen.BulkMail](func(context.Context, []*framework.Job[gen.BulkMail]) error { return nil })))
	r.run(build(r, worker, framework.Config{}, succeed[gen.Mail]))
	r.untilDrained("bulk_mail")
	r.untilDrained("mail")
}
