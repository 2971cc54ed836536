package telemetry_test

import (
	"context"
	"crypto/rand"
	"errors"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/telemetry"
	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

func (r *rig) observe(worker *framework.Worker, pool *pgxpool.Pool) (stop func()) {
	config := r.config
	config.Pool = pool
	report, err := telemetry.New(config)
	r.Must(err)
	stop, err = report.Observe(worker)
	r.Must(err)
	r.Cleanup(stop)
	return stop
}

func TestWorkersFigures(t *testing.T) {
	r := newRig(t)
	r.Exec("INSERT INTO queue.traced (n, q_due_at) SELECT generate_series(1, 4), now() - interval '1 hour'")
	worker := r.worker("traced", gen.Handlers{Traced: traced(func(ctx context.Context, job *framework.Job[gen.Traced]) error {
		switch job.Message.N {
		case 1:
			return errors.New("never")
		case 2:
			<-t.Context().Done()
		}
		return ctx.Err()
	})})
	stop := r.observe(worker, nil)
	r.expect(-1, "qgen.worker.running")
	r.run(worker)
	r.Until("the outcomes", func() bool { return r.value("qgen.worker.outcomes") == 4 && r.value("qgen.worker.empty_receives") > 0 })

	r.expect(2, "qgen.worker.outcomes", "qgen.outcome", "done", "qgen.namespace", "queue", "messaging.destination.name", "traced")
	r.expect(1, "qgen.worker.outcomes", "qgen.outcome", "retried")
	r.expect(1, "qgen.worker.outcomes", "qgen.outcome", "failed")
	r.expect(5, "qgen.worker.leased")
	r.expect(4, "qgen.worker.steps", "qgen.step", "handle")
	r.expect(1, "qgen.worker.running")
	r.expect(100, "qgen.worker.concurrency")
	r.expect(0, "qgen.worker.stopped")
	r.expect(-1, "qgen.queue.messages")
	if wait, leasing := r.value("qgen.worker.wait.time"), r.value("qgen.worker.step.time", "qgen.step", "lease"); wait < 4*3600 || leasing <= 0 {
		t.Errorf("waited %g s, and leased for %g s", wait, leasing)
	}
	r.Must(r.client.Traced.Pause(t.Context()))
	r.Until("the pause", func() bool { return r.value("qgen.worker.paused") == 1 })
	stop()
	r.expect(-1, "qgen.worker.running")
}

func TestDatabasesFiguresWithAWorkersPrivileges(t *testing.T) {
	r := newRig(t)
	p, err := project.Load("../../internal/testing/fixture")
	r.Must(err)
	schema, err := check.Project(p)
	r.Must(err)
	r.Exec("CREATE TABLE blocked (n bigint PRIMARY KEY)") // a queue reads it, so the grants name it
	role := "qgen_test_" + strings.ToLower(rand.Text())
	r.Exec("CREATE ROLE " + role + "; GRANT " + role + " TO CURRENT_USER;" + layout.WorkerGrants(schema, role))
	t.Cleanup(func() {
		_, err := r.Pool.Exec(context.WithoutCancel(t.Context()), "DROP OWNED BY "+role+"; DROP ROLE "+role)
		r.Must(err)
	})
	pool := pgtest.Connect(t, r.url, func(c *pgxpool.Config) { c.ConnConfig.RuntimeParams["role"] = role })

	tx, err := r.Pool.Begin(t.Context())
	r.Must(err)
	defer tx.Rollback(t.Context()) //nolint:errcheck // it only holds a snapshot
	_, err = tx.Exec(t.Context(), "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1")
	r.Must(err)
	for range 3 {
		r.Exec("INSERT INTO queue.traced (n, q_due_at) VALUES (1, now() - interval '1 hour'), (2, now() + interval '1 hour')")
	}
	r.observe(r.worker("traced", gen.Handlers{Traced: traced(succeed)}), pool)
	r.Until("the counts", func() bool { return r.value("qgen.queue.messages") >= 0 })

	r.expect(3, "qgen.queue.messages", "qgen.state", "ready", "messaging.destination.name", "traced")
	r.expect(3, "qgen.queue.messages", "qgen.state", "delayed")
	r.expect(0, "qgen.queue.messages", "qgen.state", "dead")
	if wait, lag := r.value("qgen.queue.wait"), r.value("qgen.database.snapshot.lag"); wait < 3600 || lag < 3 {
		t.Errorf("the wait is %g s, and the snapshot %g transactions behind", wait, lag)
	}
}

func TestAQueueThatCannotBeCountedIsLeftOut(t *testing.T) {
	r := newRig(t)
	r.Exec("DROP TABLE queue.traced")
	r.observe(r.worker("traced", gen.Handlers{Traced: traced(succeed)}), r.Pool)
	r.Until("the snapshot's age", func() bool { return r.value("qgen.database.snapshot.age") >= 0 })
	r.expect(-1, "qgen.queue.messages")
}
