package integration

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
)

type bulkJobs = []*framework.Job[gen.Bulk]

func (r *rig) workBulk(h batchHandler[gen.Bulk]) { r.run(buildFor(r, r.Pool, framework.Config{}, h)) }

func TestBacklogComesInFullBatches(t *testing.T) {
	r := newRig(t)
	r.fill("bulk", 1020)
	var ran tally
	sizes := make(chan int, 1020)
	r.workBulk(func(_ context.Context, jobs bulkJobs) error {
		sizes <- len(jobs)
		for _, job := range jobs {
			ran.add(job.Message.N)
		}
		return make(framework.BatchErrors, len(jobs))
	})
	r.untilDrained("bulk")
	ran.expectEachOnce(r, 1020)
	// Receives that overlap can split the end of the backlog.
	if n := len(sizes); n < 21 || n > 24 {
		t.Errorf("%d batches", n)
	}
	for range len(sizes) {
		if size := <-sizes; size > 50 {
			t.Errorf("a batch of %d", size)
		}
	}
}

// outcomeByNumber fails messages 2, 3 and 4 in different ways, at their first attempt.
func outcomeByNumber[M any](jobs []*framework.Job[M]) error {
	errs := make(framework.BatchErrors, len(jobs))
	for i, job := range jobs {
		if job.Attempt == 1 {
			errs[i] = map[int64]error{2: errors.New("plain"), 3: framework.Fail(nil), 4: framework.RetryAfter(0, nil)}[job.ID]
		}
	}
	return fmt.Errorf("wrapped: %w", errs)
}

func TestEachMessageOfABatchHasItsOwnOutcome(t *testing.T) {
	t.Parallel()
	t.Run("at least once", func(t *testing.T) {
		r := newRig(t)
		r.fill("bulk", 5)
		r.workBulk(func(_ context.Context, jobs bulkJobs) error { return outcomeByNumber(jobs) })
		r.untilDrained("bulk")
		r.expectRows("bulk", "done/1 done/2 dead/1 done/2 done/1")
	})
	t.Run("at most once", func(t *testing.T) {
		r := newRig(t)
		r.Exec("INSERT INTO queue.bulk_mail VALUES (1), (2), (3), (4), (0)")
		sizes := make(chan int, 5)
		r.run(buildFor(r, r.Pool, framework.Config{}, batchHandler[gen.BulkMail](func(_ context.Context, jobs []*framework.Job[gen.BulkMail]) error {
			sizes <- len(jobs)
			return outcomeByNumber(jobs)
		})))
		// The retry is leased, and then waits for batch_wait or for four more.
		r.untilSQL("SELECT q_attempt = 2 AND NOT q_claimed FROM queue.bulk_mail WHERE n = 4")
		r.Exec("INSERT INTO queue.bulk_mail VALUES (6), (7), (8), (9)")
		r.untilDrained("bulk_mail")
		r.expectRows("bulk_mail", "done/1 unknown/1 dead/1 done/2 cancelled/0 done/1 done/1 done/1 done/1")
		if got := []int{<-sizes, <-sizes, len(sizes)}; !slices.Equal(got, []int{4, 5, 0}) {
			t.Errorf("the sizes are %v", got)
		}
	})
	t.Run("transactional", func(t *testing.T) {
		r := newRig(t)
		r.Exec("INSERT INTO queue.bulk_ledger VALUES (1), (2), (3), (4), (0), (6)")
		r.run(buildFor(r, r.Pool, framework.Config{}, batchTxHandler[gen.BulkLedger](func(ctx context.Context, tx pgx.Tx, jobs []*framework.Job[gen.BulkLedger]) error {
			for _, job := range jobs {
				if _, err := tx.Exec(ctx, "INSERT INTO entries VALUES ($1)", job.Message.N); err != nil {
					return err
				}
			}
			return outcomeByNumber(jobs)
		})))
		r.untilDrained("bulk_ledger")
		r.expectRows("bulk_ledger", "done/1 done/2 dead/1 done/2 cancelled/0 done/1")
		r.expect("{1,2,4,6}", "SELECT array_agg(n ORDER BY n) FROM entries")
	})
}

func TestAmbiguousBatchErrorsFailEveryMessage(t *testing.T) {
	t.Parallel()
	for reason, spoil := range map[string]func(bulkJobs, framework.BatchErrors) error{
		"1 elements for 3 jobs": func(_ bulkJobs, errs framework.BatchErrors) error { return errs[:1] },
		"joined":                func(_ bulkJobs, errs framework.BatchErrors) error { return errors.Join(errs, errors.New("flush")) },
		"reordered":             func(jobs bulkJobs, errs framework.BatchErrors) error { slices.Reverse(jobs); return errs },
	} {
		t.Run(reason, func(t *testing.T) {
			r := newRig(t)
			r.fill("bulk", 3)
			r.workBulk(func(_ context.Context, jobs bulkJobs) error {
				if jobs[0].Attempt > 1 {
					return nil
				}
				return spoil(jobs, framework.BatchErrors{framework.Fail(nil), nil, nil})
			})
			r.untilDrained("bulk")
			r.expectRows("bulk", "done/2 done/2 done/2")
			r.expect("3", "SELECT count(*) FROM queue.bulk WHERE q_errors::text LIKE '%' || $1 || '%'", reason)
		})
	}
}

func TestMessageThatSpoilsItsBatchesDiesAlone(t *testing.T) {
	r := newRig(t)
	r.fill("bulk", 10)
	r.workBulk(func(_ context.Context, jobs bulkJobs) error {
		if slices.ContainsFunc(jobs, func(job *framework.Job[gen.Bulk]) bool { return job.ID == 1 }) {
			panic("poison")
		}
		return nil
	})
	r.untilDrained("bulk")
	r.expect("dead"+strings.Repeat(" done", 9), "SELECT string_agg(q_state::text, ' ' ORDER BY n) FROM queue.bulk")
}
