package fromriver_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivertype"

	"github.com/qgen-go/qgen/framework/fromriver"
	"github.com/qgen-go/qgen/internal/testing/fixture/river/gen"
	"github.com/qgen-go/qgen/internal/testing/fixture/river/jobs"
)

type countJob = river.Job[jobs.Count]

// counter is a worker with each of the methods that River allows.
type counter struct {
	work       func(context.Context, *countJob) error
	retryIn    time.Duration
	timeout    time.Duration
	middleware []rivertype.WorkerMiddleware
}

func (c counter) Work(ctx context.Context, job *countJob) error             { return c.work(ctx, job) }
func (c counter) Timeout(*countJob) time.Duration                           { return c.timeout }
func (c counter) NextRetry(*countJob) time.Time                             { return time.Now().Add(c.retryIn) }
func (c counter) Middleware(*rivertype.JobRow) []rivertype.WorkerMiddleware { return c.middleware }

func TestOutcomesKeepTheirMeaning(t *testing.T) {
	r := newRig(t)
	r.sql("INSERT INTO queue.count (n, q_attempt) SELECT n, CASE n WHEN 5 THEN 24 ELSE 0 END FROM generate_series(1, 9) AS n")
	r.drain(gen.CountQueue, gen.Handlers{Count: gen.CountHandlerFunc(fromriver.Handler[gen.Count](counter{retryIn: 3 * time.Hour, work: func(ctx context.Context, job *countJob) error {
		switch job.Args.N {
		case 1:
			return fmt.Errorf("wrapped: %w", river.JobCancel(errors.New("not wanted")))
		case 2:
			return river.JobSnooze(2 * time.Hour)
		case 3, 5:
			return errors.New("failed")
		case 4:
			panic("broken")
		case 6:
			river.ClientFromContext[pgx.Tx](ctx)
		case 7:
			return river.RecordOutput(ctx, 1)
		case 8:
			_, err := river.JobCompleteTx[*riverpgxv5.Driver](ctx, pgx.Tx(nil), job)
			return err
		}
		return nil
	}}))})
	r.expect(`SELECT concat_ws(' ', n, q_state, q_attempt, round(extract(epoch FROM q_due_at - now()) / 3600), left(q_errors -> -1 ->> 'error', 13)) FROM queue.count ORDER BY n`,
		"1 cancelled 1 0 wrapped: JobC", "2 queued 0 2", "3 queued 1 3 failed", "4 queued 1 3 panic: broken", "5 dead 25 0 failed",
		"6 dead 1 0 the worker ca", "7 dead 1 0 the worker ca", "8 dead 1 0 the worker ca")
}

func TestNextRetryDoesNotRepeatAnAtMostOnceMessage(t *testing.T) {
	r := newRig(t)
	r.sql("INSERT INTO queue.once VALUES (1), (2)")
	worker := counter{retryIn: time.Hour, work: func(_ context.Context, job *countJob) error {
		if job.Args.N == 1 {
			return errors.New("perhaps sent")
		}
		return errors.Join(errors.New("perhaps sent"), river.JobSnooze(time.Hour))
	}}
	r.drain(gen.OnceQueue, gen.Handlers{Once: gen.OnceHandlerFunc(fromriver.Handler[gen.Once](worker))})
	r.expect("SELECT q_state FROM queue.once", "unknown", "unknown")
}

func TestMiddlewareCanCancelAWorkerWithItsOwnTimeout(t *testing.T) {
	r := newRig(t)
	r.sql("INSERT INTO queue.count VALUES (1)")
	cancelling := river.WorkerMiddlewareFunc(func(ctx context.Context, _ *rivertype.JobRow, next func(context.Context) error) error {
		ctx, cancel := context.WithCancel(ctx)
		cancel()
		return next(ctx)
	})
	r.drain(gen.CountQueue, gen.Handlers{Count: gen.CountHandlerFunc(fromriver.Handler[gen.Count](counter{
		timeout: 5 * time.Second, middleware: []rivertype.WorkerMiddleware{cancelling}, work: func(ctx context.Context, _ *countJob) error {
			<-ctx.Done()
			return ctx.Err()
		},
	}))})
	r.expect("SELECT q_errors -> 0 ->> 'error' FROM queue.count", "context canceled")
}

func TestTimeoutReplacesTheQueuesAndLeavesInterruptions(t *testing.T) {
	for name, c := range map[string]struct {
		timeout time.Duration
		want    error
	}{"the queue's": {0, context.DeadlineExceeded}, "longer": {300 * time.Millisecond, context.DeadlineExceeded}, "none": {-1, context.Canceled}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			client := gen.NewClient(r.pool)
			receipt := must(client.Strict.Enqueue(t.Context(), gen.StrictParams{N: 1}))
			ended := make(chan error, 1)
			running, stop := context.WithCancel(t.Context())
			worker := r.worker(gen.StrictQueue, gen.Handlers{Strict: gen.StrictHandlerFunc(fromriver.Handler[gen.Strict](counter{
				timeout: c.timeout, retryIn: time.Hour, work: func(ctx context.Context, _ *countJob) error {
					defer stop()
					deadline, limited := ctx.Deadline()
					if limited != (c.timeout >= 0) || c.timeout == 0 && time.Until(deadline) > 50*time.Millisecond {
						t.Errorf("the deadline is %v", deadline)
					}
					if !limited {
						past, cancel := context.WithTimeout(ctx, 100*time.Millisecond) // the queue's own has passed by then
						defer cancel()
						<-past.Done()
						if err := client.Strict.Cancel(ctx, receipt.ID); err != nil && ctx.Err() == nil {
							t.Error(err)
						}
					}
					if <-ctx.Done(); limited && time.Now().Before(deadline) {
						t.Error("it ended before its deadline")
					}
					ended <- ctx.Err()
					return ctx.Err()
				},
			}))})
			if err := worker.Run(running); err != nil {
				t.Fatal(err)
			}
			if err := <-ended; !errors.Is(err, c.want) {
				t.Errorf("got %v, want %v", err, c.want)
			}
		})
	}
}

func TestWrongQueueIsRefusedAtOnce(t *testing.T) {
	defer func() {
		if got := fmt.Sprint(recover()); !strings.Contains(got, `gen.Order has no column for the key "n"`) {
			t.Error(got)
		}
	}()
	fromriver.Handler[gen.Order](counter{})
}
