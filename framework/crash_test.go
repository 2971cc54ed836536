package framework_test

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/exec"
	"testing"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/framework/internal/fixture/gen"
)

// childRole makes the test binary a worker process.
const childRole = "QGEN_TEST_WORKER"

func runChild(role string) {
	pool, err := pgxpool.New(context.Background(), os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	config := framework.Config{Logger: slog.New(slog.DiscardHandler)}
	var worker *framework.Worker
	switch role {
	case "hang":
		worker, err = newWorker(pool, config, hang[gen.Once])
	case "poison":
		worker, err = newWorker(pool, config, func(ctx context.Context, job *framework.Job[gen.Brisk]) error {
			if job.Message.N == 10 {
				os.Exit(3)
			}
			_, err := pool.Exec(ctx, "SELECT pg_sleep(0.02)") // so that the others are running when it does
			return err
		})
	}
	if err == nil {
		err = worker.Run(context.Background())
	}
	log.Fatal(err)
}

// hang reports its message and never returns.
func hang[M any](_ context.Context, job *framework.Job[M]) error {
	fmt.Println(job.ID)
	select {}
}

// child starts a worker process, which ends with ctx. It returns the lines that it prints.
func (r *rig) child(ctx context.Context, role string) (*exec.Cmd, *bufio.Scanner) {
	r.Helper()
	cmd := exec.CommandContext(ctx, os.Args[0])
	cmd.Env = append(os.Environ(), childRole+"="+role, "DATABASE_URL="+r.url)
	cmd.Stderr = r.log
	out, err := cmd.StdoutPipe()
	r.must(err)
	r.must(cmd.Start())
	return cmd, bufio.NewScanner(out)
}

func TestKilledWorkerLosesNothing(t *testing.T) {
	r := newRig(t)
	r.fill("once", 150) // of one attempt each, and more than the child has slots for
	cmd, lines := r.child(t.Context(), "hang")
	for range 100 {
		if !lines.Scan() {
			t.Fatal("the worker ended early")
		}
	}
	r.must(cmd.Process.Kill())
	_ = cmd.Wait()

	var ran tally
	work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Once]) error {
		ran.add(job.Message.N)
		return nil
	})
	r.untilDrained("once")
	ran.expectEachOnce(r, 150)
	r.expect("150 100", "SELECT count(*) || ' ' || count(q_errors) FROM queue.once WHERE q_state = 'done'")
}

func TestMessageThatKillsItsWorkerDiesAlone(t *testing.T) {
	r := newRig(t)
	r.fill("brisk", 20)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	for crashes := 0; ; crashes++ {
		cmd, _ := r.child(ctx, "poison")
		exited := make(chan bool, 1)
		go func() { exited <- cmd.Wait() != nil }()
		r.until("a crash, or the end", func() bool {
			return len(exited) > 0 || scalar[bool](r, "SELECT bool_and(q_state <> 'queued') FROM queue.brisk")
		})
		if len(exited) == 0 {
			cancel()
			<-exited
			if crashes != 3 {
				t.Errorf("the message killed %d workers, with max_attempts = 3", crashes)
			}
			break
		}
		if crashes > 10 {
			t.Fatal("the workers keep dying")
		}
	}
	r.expect("{10}", "SELECT array_agg(n) FROM queue.brisk WHERE q_state <> 'done'")
}
