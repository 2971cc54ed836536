package integration

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

func (r *rig) sealInto(client *gen.Client, group int64) error {
	return client.Member.SealGroup(r.Context(), group, client.Report.Completion(gen.ReportParams{N: group}))
}

func TestEachGroupCompletesOnceAndLast(t *testing.T) {
	r := newRig(t)
	const producers, each = 4, 40
	for range 3 {
		work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Member]) error {
			if job.Message.N == 0 && job.Attempt == 1 {
				return framework.RetryAfter(0, nil)
			}
			return nil
		})
	}
	var completed tally
	work(r, framework.Config{}, func(ctx context.Context, job *framework.Job[gen.Report]) error {
		var left int
		err := r.Pool.QueryRow(ctx, "SELECT count(*) FROM queue.member WHERE q_group = $1", job.Message.N).Scan(&left)
		if completed.add(job.Message.N); left > 0 {
			t.Errorf("group %d completed with %d members left", job.Message.N, left)
		}
		return err
	})
	var group sync.WaitGroup
	for seed := range uint64(producers) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range each {
				id, err := r.client.Member.OpenGroup(t.Context())
				for range random.IntN(3) { // some groups stay empty
					_, failed := r.client.Member.EnqueueMany(t.Context(), mapped(random.Perm(1+random.IntN(4)), func(n int) gen.MemberParams {
						return gen.MemberParams{N: int64(n)}
					}), framework.InGroup(id))
					err = errors.Join(err, failed)
				}
				if err := errors.Join(err, pgx.BeginFunc(t.Context(), r.Pool, func(tx pgx.Tx) error { return r.sealInto(r.client.WithTx(tx), id) })); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	r.untilSQL("NOT EXISTS (SELECT FROM qgen.groups) AND NOT EXISTS (SELECT FROM queue.report)")
	completed.expectEachOnce(r, producers*each)
}

func TestSealWaitsForAMemberThatIsBeingAdded(t *testing.T) {
	r := newRig(t)
	id, err := r.client.Member.OpenGroup(t.Context())
	r.Must(err)
	adding := r.begin(fmt.Sprintf("INSERT INTO queue.member (n, q_group) VALUES (1, qgen.join_group('queue', 'member', %d))", id))
	sealed := make(chan error, 1)
	go func() { sealed <- r.sealInto(r.client, id) }()
	r.untilSQL("EXISTS (SELECT FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid')")
	r.Must(adding.Commit(t.Context()))
	r.Must(await(r, sealed))

	_, err = r.client.Member.Enqueue(t.Context(), gen.MemberParams{}, framework.InGroup(id))
	r.expectError(err, "no open group")
	r.expectError(r.sealInto(r.client, id), "sealed already")
	_, err = r.client.Plain.Enqueue(t.Context(), gen.PlainParams{}, framework.InGroup(id))
	r.expectError(err, "groups = true")
	r.expect("0", "SELECT count(*) FROM queue.report")
}

func TestCompletionCanLearnOfFailures(t *testing.T) {
	r := newRig(t)
	id, err := r.client.Ask.OpenGroup(t.Context())
	r.Must(err)
	_, err = r.client.Ask.EnqueueMany(t.Context(), []gen.AskParams{{N: 1}, {N: 2}, {N: -1}, {N: -2}, {N: 0}}, framework.InGroup(id))
	r.Must(err)
	r.expectError(r.client.Ask.SealGroup(t.Context(), id, r.client.Typed.Completion(gen.TypedParams{Amount: new(int64(13))})), "cents_check")
	r.Must(r.client.Ask.SealGroup(t.Context(), id, r.client.Plain.Completion(gen.PlainParams{N: id, Note: new(`a "b"`)})))
	r.run(buildFor(r, r.Pool, framework.Config{}, squarer{}))
	handle, jobs := forward[gen.Plain](1)
	work(r, framework.Config{}, handle)
	done := await(r, jobs).Message
	if failures, err := r.client.Ask.GroupFailures(t.Context(), done.N); err != nil || failures != 3 || *done.Note != `a "b"` {
		t.Error(failures, err, *done.Note)
	}
}
