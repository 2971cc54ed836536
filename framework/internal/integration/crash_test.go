package integration

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"log/slog"
	"math/rand/v2"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/framework"
	"github.com/qgen-go/qgen/internal/testing/fixture/gen"
	"github.com/qgen-go/qgen/internal/testing/pgtest"
)

// childRole makes the test binary a worker process.
const childRole = "QGEN_TEST_WORKER"

const crashGroup = 8

func runChild(role string) {
	settings, err := pgxpool.ParseConfig(os.Getenv("DATABASE_URL"))
	if err != nil {
		log.Fatal(err)
	}
	if strings.HasPrefix(role, "frozen") {
		freezeOnALargeRow(settings)
	}
	pool, err := pgxpool.NewWithConfig(context.Background(), settings)
	if err != nil {
		log.Fatal(err)
	}
	config := framework.Config{Logger: slog.New(slog.DiscardHandler)}
	var worker *framework.Worker
	switch role {
	case "hang":
		worker, err = newWorker(pool, config, handler[gen.Once](hang[gen.Once]))
	case "poison":
		worker, err = newWorker(pool, config, handler[gen.Brisk](func(ctx context.Context, job *framework.Job[gen.Brisk]) error {
			if job.Message.N == 10 {
				os.Exit(3)
			}
			_, err := pool.Exec(ctx, "SELECT pg_sleep(0.02)") // so that the others are running when it does
			return err
		}))
	case "mail":
		config.Overrides = map[string]framework.QueueConfig{"mail": {ClaimGroup: crashGroup}}
		worker, err = newWorker(pool, config, handler[gen.Mail](func(_ context.Context, job *framework.Job[gen.Mail]) error {
			_, _ = syscall.Write(syscall.Stdout, fmt.Appendln(nil, job.Message.N)) // with no lock to wait for
			time.Sleep(10 * time.Millisecond)                                      // the provider
			return nil
		}))
	case "ledger":
		worker, err = newWorker(pool, config, txHandler[gen.Ledger](func(ctx context.Context, tx pgx.Tx, job *framework.Job[gen.Ledger]) error {
			defer fmt.Println(job.Message.N)
			return addToEntries(ctx, tx, job)
		}))
	case "frozen plain":
		worker, err = newWorker(pool, config, handler[gen.Plain](succeed[gen.Plain]))
	case "frozen serial":
		worker, err = newWorker(pool, config, handler[gen.Serial](succeed[gen.Serial]))
	case "frozen ledger":
		worker, err = newWorker(pool, config, txHandler[gen.Ledger](func(ctx context.Context, tx pgx.Tx, job *ledgerJob) error {
			defer freeze()
			return addToEntries(ctx, tx, job)
		}))
	case "capped":
		worker, err = newWorker(pool, config, handler[gen.Capped](hang[gen.Capped]))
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
	r.Must(err)
	r.Must(cmd.Start())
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
	r.Must(cmd.Process.Kill())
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
		r.Until("a crash, or the end", func() bool {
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

// crashRepeatedly runs two workers side by side, and kills each after it has
// printed some lines, until it has killed so many. It returns the numbers printed.
func (r *rig) crashRepeatedly(role string, kills int) *tally {
	var printed tally
	var group sync.WaitGroup
	for seed := range uint64(2) {
		group.Go(func() {
			random := rand.New(rand.NewPCG(seed, 0))
			for range kills / 2 {
				ctx, cancel := context.WithTimeout(r.Context(), pgtest.Patience)
				cmd, lines := r.child(ctx, role)
				for left := 1 + random.IntN(60); lines.Scan(); left-- {
					if left == 1 {
						_ = cmd.Process.Kill()
					}
					n, _ := strconv.ParseInt(lines.Text(), 10, 64)
					printed.add(n)
				}
				_ = cmd.Wait()
				cancel()
			}
		})
	}
	group.Wait()
	return &printed
}

func TestKilledWorkersStartNothingTwice(t *testing.T) {
	r := newRig(t)
	const n, kills = 6000, 16
	r.fill("mail", n)
	r.Exec("INSERT INTO blocked SELECT generate_series(10, $1::bigint, 10)", n)
	started := r.crashRepeatedly("mail", kills)
	stop := work(r, framework.Config{}, func(_ context.Context, job *framework.Job[gen.Mail]) error {
		started.add(job.Message.N)
		return nil
	})
	r.untilDrained("mail")
	r.Must(stop())

	unknown, unstarted := 0, 0
	for i, state := range scalar[[]string](r, "SELECT array_agg(q_state::text ORDER BY n) FROM queue.mail") {
		switch starts, blocked := started.seen[int64(i+1)], (i+1)%10 == 0; {
		case state == "unknown" && !blocked && starts <= 1:
			unknown, unstarted = unknown+1, unstarted+1-starts
		case state == "done" && !blocked && starts == 1, state == "cancelled" && blocked && starts == 0:
		default:
			t.Fatalf("message %d is %s after %d starts", i+1, state, starts)
		}
	}
	t.Logf("%d kills left %d unknown, %d of them not started", kills, unknown, unstarted)
	if unknown == 0 || unstarted > kills*crashGroup {
		t.Errorf("%d unknown, %d of them not started", unknown, unstarted)
	}
}

func TestKilledWorkersLeaveACounterExact(t *testing.T) {
	r := newRig(t)
	const n = 1500
	r.fill("ledger", n)
	r.Exec("INSERT INTO entries VALUES (0); UPDATE queue.ledger SET q_attempt = -20") // enough attempts for every kill
	r.crashRepeatedly("ledger", 10)
	r.run(buildFor(r, r.Pool, framework.Config{}, txHandler[gen.Ledger](addToEntries)))
	r.untilDrained("ledger")
	r.expect("true", "SELECT count(q_errors) > 0 AND bool_and(q_state = 'done') FROM queue.ledger")
	r.expect(strconv.Itoa(n*(n+1)/2), "SELECT n FROM entries")
}
