package fromriver_test

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"os/exec"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"golang.org/x/sync/errgroup"

	"github.com/qgen-go/qgen/framework/fromriver"
	"github.com/qgen-go/qgen/internal/testing/fixture/river/gen"
	"github.com/qgen-go/qgen/internal/testing/fixture/river/jobs"
)

// moverVariable makes the test binary a mover, which prints its progress until it is killed.
const moverVariable = "QGEN_TEST_MOVER"

func beMover(url string) {
	ctx := context.Background()
	_, err := fromriver.Move(ctx, must(pgxpool.New(ctx, url)), fromriver.MoveConfig{Follow: true, Progress: func(n int64) { fmt.Println(n) }})
	log.Fatal(err)
}

// moveAndKill kills a mover once it has moved so many jobs, and holds another batch.
func (r *rig) moveAndKill(ctx context.Context, after int, holding string) error {
	mover := exec.CommandContext(ctx, os.Args[0])
	mover.Env, mover.Stderr = append(os.Environ(), moverVariable+"="+r.pool.Config().ConnString(), "PGAPPNAME=mover"), os.Stderr
	lines := bufio.NewScanner(must(mover.StdoutPipe()))
	if err := mover.Start(); err != nil {
		return err
	}
	defer func() { _, _ = mover.Process.Kill(), mover.Wait() }()
	for moved := 0; moved < after; moved = must(strconv.Atoi(lines.Text())) {
		if !lines.Scan() {
			return fmt.Errorf("the mover ended after %d jobs", moved)
		}
	}
	for held := false; !held; {
		if err := r.pool.QueryRow(ctx, `SELECT EXISTS (SELECT FROM pg_stat_activity
			WHERE datname = current_database() AND application_name = 'mover' AND backend_xid IS NOT NULL AND query LIKE $1)`, holding).Scan(&held); err != nil {
			return err
		}
	}
	return nil
}

func TestEachJobRunsOnceUnderLiveTrafficAndAKilledMover(t *testing.T) {
	const waiting, total, chunk = 100_000, 120_000, 100
	r := newRig(t)
	ctx, stop := context.WithTimeout(t.Context(), 5*time.Minute)
	defer stop()
	produce := func(from, to int) error {
		for ; from < to; from += chunk {
			params := make([]river.InsertManyParams, chunk)
			for i := range params {
				if params[i].Args = (jobs.Count{N: from + i}); i%10 == 0 { // for River's scheduler to work on too
					params[i].InsertOpts = &river.InsertOpts{ScheduledAt: time.Now().Add(time.Second)}
				}
			}
			if _, err := r.river.InsertManyFast(ctx, params); err != nil {
				return err
			}
		}
		return nil
	}
	if err := produce(0, waiting); err != nil {
		t.Fatal(err)
	}

	// One worker serves both systems, as it would in a user's program.
	var runs [total]atomic.Int32
	var inRiver, inQgen, left atomic.Int64
	left.Store(total)
	work := func(system *atomic.Int64) func(context.Context, *countJob) error {
		return func(_ context.Context, job *countJob) error {
			if system.Add(1); runs[job.Args.N].Add(1) == 1 && left.Add(-1) == 0 {
				stop()
			}
			return nil
		}
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, river.WorkFunc(work(&inRiver)))
	old := must(river.NewClient(riverpgxv5.New(must(pgxpool.NewWithConfig(ctx, r.pool.Config()))), &river.Config{
		Logger: silent, Workers: workers, Queues: map[string]river.QueueConfig{river.QueueDefault: {MaxWorkers: 5}},
		FetchCooldown: 10 * time.Millisecond, FetchPollInterval: 10 * time.Millisecond,
	}))
	if err := old.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	group, failed := errgroup.WithContext(ctx)
	group.Go(func() error {
		return r.worker(gen.CountQueue, gen.Handlers{Count: gen.CountHandlerFunc(adapt[gen.Count](work(&inQgen)))}).Run(failed)
	})
	group.Go(func() error { return produce(waiting, total) })
	group.Go(func() error {
		for _, holding := range []string{"%FOR UPDATE%", "INSERT%", "%DELETE%"} {
			if err := r.moveAndKill(failed, 10_000, holding); err != nil {
				return err
			}
		}
		_, err := fromriver.Move(failed, r.pool, fromriver.MoveConfig{Follow: true})
		return err
	})
	if err := group.Wait(); err != nil {
		t.Error(err)
	}
	if err := old.Stop(t.Context()); err != nil {
		t.Error(err)
	}
	for n := range runs {
		if got := runs[n].Load(); got != 1 {
			t.Fatalf("job %d ran %d times", n, got)
		}
	}
	if t.Logf("%d jobs ran in River, and %d in qgen", inRiver.Load(), inQgen.Load()); inRiver.Load() == 0 || inQgen.Load() < 30_000 {
		t.Error("the two did not compete")
	}
	r.expect("SELECT count(*) FROM queue.count", "0")
	r.expect("SELECT concat_ws(' ', state, count(*)) FROM river_job GROUP BY state", fmt.Sprint("completed ", inRiver.Load()))
}
