package integration

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/compiler/check"
	"github.com/qgen-go/qgen/internal/compiler/layout"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/store/model"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

// asGranted connects as a role that has only the given grants on the fixture's queues.
func (r *rig) asGranted(grants func(*model.Schema, string) string) *pgxpool.Pool {
	r.Helper()
	p, err := project.Load("../../../internal/testing/fixture")
	r.Must(err)
	schema, err := check.Project(p)
	r.Must(err)
	// Citus connects to the nodes in the role's name.
	return r.asRole(func(role string) string { return grants(schema, role) + "ALTER ROLE " + role + " LOGIN" })
}

func (r *rig) asProducer() *pgxpool.Pool {
	return r.asGranted(layout.ProducerGrants)
}

func (r *rig) expectProgress(want framework.GroupProgress) func(framework.GroupProgress, error) {
	return func(got framework.GroupProgress, err error) {
		r.Helper()
		if err != nil || got != want {
			r.Fatalf("the progress is %+v (error: %v), want %+v", got, err, want)
		}
	}
}

func TestGroupProgressFromOpenToForgotten(t *testing.T) {
	r := newRig(t)
	ctx, producer := t.Context(), r.asProducer()
	client := gen.NewClient(producer)
	group, err := client.Member.OpenGroup(ctx)
	r.Must(err)
	r.expectProgress(framework.GroupProgress{})(client.Member.GroupProgress(ctx, group))

	// Producers do not wait for each other, and one that rolls back adds nothing.
	join := fmt.Sprintf("INSERT INTO queue.member (n, q_group) SELECT i, qgen.join_group('queue', 'member', %d) FROM generate_series(4, 5) AS i", group)
	undone := r.begin(join)
	receipts, err := client.Member.EnqueueMany(ctx, []gen.MemberParams{{N: 1}, {N: 2}, {N: -3}}, framework.InGroup(group))
	r.Must(err)
	_, err = producer.Exec(ctx, join+"; INSERT INTO queue.member (n) VALUES (6)")
	r.Must(errors.Join(err, undone.Rollback(ctx)))
	r.expectProgress(framework.GroupProgress{Left: 5})(client.Member.GroupProgress(ctx, group))

	r.Must(errors.Join(r.client.Member.Cancel(ctx, receipts[0].ID), r.client.Member.Purge(ctx, receipts[1].ID), r.sealInto(client, group)))
	r.expectProgress(framework.GroupProgress{Left: 3, Done: 1, Failed: 1, Sealed: true})(client.Member.GroupProgress(ctx, group))

	r.run(build(r, r.asGranted(layout.WorkerGrants), framework.Config{}, func(_ context.Context, job *framework.Job[gen.Member]) error {
		if job.Message.N < 0 {
			return framework.Fail(errors.New("negative"))
		}
		return nil
	}))
	r.untilSQL("EXISTS (SELECT FROM queue.report)")
	r.expectProgress(framework.GroupProgress{Done: 3, Failed: 2, Sealed: true, Completed: true})(client.Member.GroupProgress(ctx, group))
	r.expect("0", "SELECT count(*) FROM qgen.group_sizes")
	if _, err := client.Ask.GroupProgress(ctx, group); !errors.Is(err, framework.ErrNoGroup) {
		t.Errorf("another queue gave %v", err)
	}

	// The next group to complete, which is empty, clears it away once it is old.
	r.Exec("UPDATE qgen.completed_groups SET completed_at = now() - interval '8 days'")
	next, err := client.Member.OpenGroup(ctx)
	r.Must(errors.Join(err, r.sealInto(client, next)))
	r.untilSQL("NOT EXISTS (SELECT FROM qgen.groups)")
	r.expectProgress(framework.GroupProgress{Sealed: true, Completed: true})(client.Member.GroupProgress(ctx, next))
	if _, err := client.Member.GroupProgress(ctx, group); !errors.Is(err, framework.ErrNoGroup) {
		t.Errorf("an old group gave %v", err)
	}
}

func TestLargeGroupIsFoldedInSteps(t *testing.T) {
	r := newRig(t)
	group, err := r.client.Member.OpenGroup(t.Context())
	r.Must(err)
	r.Exec("SELECT qgen.count_members('queue', 'member', $1, 1, 0) FROM generate_series(1, 2500)", group)
	r.Exec("DELETE FROM qgen.groups")
	for _, rows := range []string{"1500", "500", "0"} {
		r.expect(rows, "SELECT count(*) FROM qgen.group_sizes")
		r.expectProgress(framework.GroupProgress{Done: 2500, Sealed: true, Completed: true})(r.client.Member.GroupProgress(t.Context(), group))
		r.Exec("SELECT qgen.tidy_groups()")
	}
}

func TestFailedMessagesArePrunedAndTheirGroupStillCountsThem(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	group, err := r.client.Charge.OpenGroup(ctx)
	r.Must(err)
	r.Exec(`INSERT INTO queue.charge (n, q_group, q_state, q_finished_at) VALUES
		(1, $1, 'dead', now() - interval '1h'), (2, $1, 'cancelled', now() - interval '1h'), (3, $1, 'unknown', now() - interval '1h'),
		(4, $1, 'dead', now() + interval '1h'), (5, $1, 'cancelled', now() + interval '1h'), (6, NULL, 'dead', now() - interval '1h')`, group)
	r.run(buildFor(r, r.asGranted(layout.WorkerGrants), framework.Config{}, gen.ChargeHandlerFunc(succeed[gen.Charge])))
	r.untilSQL("NOT EXISTS (SELECT FROM queue.charge WHERE n IN (1, 2, 6))")
	r.expectRows("charge", "unknown/0 dead/0 cancelled/0")
	r.expectProgress(framework.GroupProgress{Failed: 5})(r.client.Charge.GroupProgress(ctx, group))

	r.Must(r.client.Charge.SealGroup(ctx, group, r.client.Report.Completion(gen.ReportParams{})))
	r.untilSQL("EXISTS (SELECT FROM queue.report)")
	r.Exec("UPDATE queue.charge SET q_finished_at = now()")
	r.untilSQL("NOT EXISTS (SELECT FROM queue.charge WHERE n IN (4, 5))")
	r.expectRows("charge", "unknown/0")
	r.expectProgress(framework.GroupProgress{Failed: 5, Sealed: true, Completed: true})(r.client.Charge.GroupProgress(ctx, group))
	if failures, err := gen.NewClient(r.asProducer()).Charge.GroupFailures(ctx, group); err != nil || failures != 5 {
		t.Error(failures, err)
	}
}

func TestShardsPruneNoDeadMessageThatBlocksItsKey(t *testing.T) {
	r := newShardedRig(t)
	ctx := t.Context()
	blocker := r.callFunction(r.Pool, "wide_pruned_q_enqueue('a', 1)")
	r.callFunction(r.Pool, "wide_pruned_q_enqueue('a', 2)")
	r.run(buildFor(r, r.Pool, framework.Config{}, gen.WidePrunedHandlerFunc(func(_ context.Context, job *framework.Job[gen.WidePruned]) error {
		if job.Message.N == 1 {
			return framework.Fail(errors.New("no"))
		}
		return nil
	})))
	r.untilSQL("EXISTS (SELECT 1 FROM queue.wide_pruned WHERE q_state = 'dead')")

	// These end later than the blocker, in every shard, and hold no key.
	r.Exec(`INSERT INTO queue.wide_pruned (account, n, q_shard, q_state, q_stage, q_finished_at)
		SELECT i, 3, queue.wide_pruned_q_shard(i::text), (ARRAY['dead', 'cancelled'])[1 + i % 2]::queue.q_state, 3, now() FROM generate_series(1, 40) AS i`)
	r.untilSQL("NOT EXISTS (SELECT 1 FROM queue.wide_pruned WHERE n = 3)")
	r.expectRows("wide_pruned", "dead/1 queued/0")
	r.Must(r.client.WidePruned.Cancel(ctx, blocker.ID))
	r.untilSQL("NOT EXISTS (SELECT 1 FROM queue.wide_pruned)")
}
