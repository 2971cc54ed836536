package fromriver_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/riverlog"
	"github.com/riverqueue/river/rivershared/baseservice"
	"github.com/riverqueue/river/rivertype"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/fromriver"
	"github.com/qgen-go/qgen/framework/queuetest"
	"github.com/qgen-go/qgen/internal/testing/fixture/river/gen"
	"github.com/qgen-go/qgen/internal/testing/fixture/river/jobs"
)

// inRiver has River's own client work a job until it is completed or discarded, and returns its row.
func inRiver[T river.JobArgs](ctx context.Context, r *rig, worker river.Worker[T], args T) *rivertype.JobRow {
	workers := river.NewWorkers()
	river.AddWorker(workers, worker)
	client := must(river.NewClient(riverpgxv5.New(r.pool), &river.Config{
		Logger: silent, Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 1}},
		FetchCooldown: 10 * time.Millisecond, FetchPollInterval: 10 * time.Millisecond, TestOnly: true,
	}))
	events, _ := client.Subscribe(river.EventKindJobCompleted, river.EventKindJobFailed)
	r.insert(args, nil)
	if err := client.Start(ctx); err != nil {
		r.Fatal(err)
	}
	defer func() { _ = client.Stop(ctx) }()
	for {
		if job := (<-events).Job; job.FinalizedAt != nil {
			return job
		}
	}
}

type hooked struct{ jobs.Count }

type trail struct{}

func note(ctx context.Context, step string) {
	steps := ctx.Value(trail{}).(*[]string)
	*steps = append(*steps, step)
}

func (*hooked) Kind() string { return "count" } // River calls it on nil

func (*hooked) Hooks() []rivertype.Hook {
	return []rivertype.Hook{
		river.HookWorkBeginFunc(func(ctx context.Context, _ *rivertype.JobRow) error { note(ctx, "begin:hook"); return nil }),
		endHook(func(ctx context.Context, _ error) error { note(ctx, "end:hook"); return nil }),
	}
}

type hookedWorker struct{ river.WorkerDefaults[*hooked] }

func (hookedWorker) Work(ctx context.Context, _ *river.Job[*hooked]) error {
	note(ctx, "work")
	return errors.New("which the last hook forgives")
}

func (hookedWorker) Middleware(*rivertype.JobRow) (all []rivertype.WorkerMiddleware) {
	for _, name := range []string{"outer", "inner"} {
		all = append(all, river.WorkerMiddlewareFunc(func(ctx context.Context, _ *rivertype.JobRow, next func(context.Context) error) error {
			note(ctx, name)
			return next(ctx)
		}))
	}
	return all
}

func TestMiddlewareHooksAndPluginsRunInRiversOrder(t *testing.T) {
	var rivers, ours []string
	inRiver(context.WithValue(t.Context(), trail{}, &rivers), newRig(t), hookedWorker{}, &hooked{})
	err := fromriver.Handler[gen.Count](hookedWorker{})(context.WithValue(t.Context(), trail{}, &ours), queuetest.Job(gen.Count{}))
	if strings.Join(rivers, " ") != steps || strings.Join(ours, " ") != steps || err != nil {
		t.Errorf("River ran %q, and the adapter %q with %v; want %s", rivers, ours, err, steps)
	}
}

type serviced struct{ jobs.Count }

func (serviced) Hooks() []rivertype.Hook { return []rivertype.Hook{&service{}} }

type service struct {
	baseservice.BaseService
	river.HookDefaults
}

func (s *service) WorkBegin(ctx context.Context, _ *rivertype.JobRow) error {
	s.Logger.DebugContext(ctx, s.Name)
	return nil
}

func TestHookHasItsBaseService(t *testing.T) {
	handle := adapt[gen.Count](func(context.Context, *river.Job[serviced]) error { return nil })
	if err := handle(t.Context(), queuetest.Job(gen.Count{})); err != nil {
		t.Error(err)
	}
}

// impatient asks for its retry at once, and gives up after that.
type impatient struct {
	river.WorkerDefaults[jobs.Count]
	asked time.Time
}

func (w *impatient) NextRetry(*countJob) time.Time {
	w.asked = time.Now()
	return w.asked
}

func (*impatient) Work(_ context.Context, job *countJob) error {
	job.MaxAttempts = 2
	return errors.New("failed")
}

func TestWorkerCanRetryAtOnceAndLowerItsAttempts(t *testing.T) {
	worker := &impatient{}
	row := inRiver(t.Context(), newRig(t), worker, jobs.Count{})
	if row.State != rivertype.JobStateDiscarded || row.Attempt != 2 || !row.ScheduledAt.Equal(worker.asked.Truncate(time.Microsecond)) {
		t.Errorf("River left %+v", row)
	}
	for attempt, want := range map[int]string{1: "retry in", 2: "fail"} {
		job := queuetest.Job(gen.Count{})
		job.Attempt, job.MaxAttempts = attempt, 25
		if got := queuetest.OutcomeOf(fromriver.Handler[gen.Count](worker)(t.Context(), job)).String(); !strings.HasPrefix(got, want) {
			t.Errorf("attempt %d: got %s, want %s", attempt, got, want)
		}
	}
}

func TestSnoozesAreCounted(t *testing.T) {
	r := newRig(t)
	var seen []int
	worker := river.WorkFunc(func(_ context.Context, job *river.Job[jobs.Order]) error {
		var metadata struct{ Snoozes int }
		if err := json.Unmarshal(job.Metadata, &metadata); err != nil {
			return err
		}
		if seen = append(seen, metadata.Snoozes); len(seen)%3 == 0 {
			return nil
		}
		return river.JobSnooze(0)
	})
	inRiver(t.Context(), r, worker, jobs.Order{})
	r.sql("INSERT INTO queue.order (id, note) VALUES (1, '')")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	handle := fromriver.Handler[gen.Order](worker)
	err := must(gen.NewWorker(r.pool, gen.Handlers{Order: gen.OrderHandlerFunc(func(ctx context.Context, job *framework.Job[gen.Order]) (err error) {
		if err = handle(ctx, job); err == nil {
			stop()
		}
		return err
	})}, framework.Config{Queues: []string{gen.OrderQueue}, Logger: silent, Middleware: []framework.Middleware{fromriver.CountSnoozes(r.pool, "queue")}})).Run(ctx)
	if got := fmt.Sprint(seen); err != nil || got != "[0 1 2 0 1 2]" {
		t.Errorf("River's attempts and then the adapter's saw %s; %v", got, err)
	}
}

func TestRiverlogWritesToTheDefaultLogger(t *testing.T) {
	var log strings.Builder
	defer slog.SetDefault(slog.Default())
	slog.SetDefault(slog.New(slog.NewTextHandler(&log, nil)))
	own := riverlog.NewMiddleware(func(w io.Writer) slog.Handler { return slog.NewJSONHandler(w, nil) }, nil)
	for want, middleware := range map[string][]rivertype.WorkerMiddleware{"msg=sent kind=count": nil, `\"msg\":\"sent\"`: {own}} {
		err := fromriver.Handler[gen.Count](counter{middleware: middleware, work: func(ctx context.Context, _ *countJob) error {
			riverlog.Logger(ctx).InfoContext(ctx, "sent")
			if river.RecordOutput(ctx, 1) == nil {
				t.Error("an output that is kept nowhere was accepted")
			}
			return nil
		}})(t.Context(), queuetest.Job(gen.Count{}))
		if err != nil || !strings.Contains(log.String(), want) {
			t.Errorf("got %v, want %s in:\n%s", err, want, &log)
		}
	}
}
