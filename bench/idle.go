package main

import (
	"context"
	_ "embed"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/template"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
)

const idleQueues = 30

func idleScenario() scenario {
	return scenario{"idle", "one worker with 30 empty queues, for 30 s", []contender{{"qgen", idleQgen}, {"River", idleRiver}}}
}

// idling measures a worker that has started.
func (l *lab) idling(worker int) []figure {
	time.Sleep(l.span(6 * time.Second))
	pid, length := fmt.Sprint(worker), l.span(30*time.Second)
	ours, theirs := processCPU(pid), serverCPU(l.Postmaster)
	time.Sleep(length)
	ours, theirs = processCPU(pid)-ours, serverCPU(l.Postmaster)-theirs
	percent := func(d time.Duration) float64 { return 100 * d.Seconds() / length.Seconds() }
	return []figure{{"% of a core", percent(ours + theirs)}, {"of that, the database", percent(theirs)}}
}

func idleRiver(ctx context.Context, l *lab) ([]figure, error) {
	config := &river.Config{Logger: quiet, Queues: map[string]river.QueueConfig{}, Workers: river.NewWorkers()}
	river.AddWorker(config.Workers, river.WorkFunc(func(context.Context, *river.Job[riverTask]) error { return nil }))
	for i := range idleQueues {
		config.Queues[fmt.Sprint("idle", i)] = river.QueueConfig{MaxWorkers: 100}
	}
	if err := migrateRiver(ctx, l.pool); err != nil {
		return nil, err
	}
	client, err := river.NewClient(riverpgxv5.New(l.pool), config)
	if err == nil {
		err = client.Start(ctx)
	}
	if err != nil {
		return nil, err
	}
	return l.idling(os.Getpid()), l.expect(ctx, idleQueues, "SELECT count(*) FROM river_queue")
}

//go:embed idle/main.go.tmpl
var idleProgram string

// idleQgen generates its project when it runs, as the code for so many queues is not worth keeping.
func idleQgen(ctx context.Context, l *lab) ([]figure, error) {
	const dir = "_idle"
	defer os.RemoveAll(dir)
	queues := numbered(0, l.size(idleQueues), func(n int64) int64 { return n })
	if err := buildIdle(ctx, dir, queues); err != nil {
		return nil, err
	}
	worker := exec.CommandContext(ctx, filepath.Join(dir, "worker"), l.Database)
	worker.Env, worker.Stderr = append(os.Environ(), "DATABASE_URL="+l.URL), os.Stderr
	if err := worker.Start(); err != nil {
		return nil, err
	}
	defer func() { _, _ = worker.Process.Kill(), worker.Wait() }()
	figures := l.idling(worker.Process.Pid)
	return figures, l.expect(ctx, len(queues), "SELECT coalesce(sum(jsonb_array_length(queues)), 0) FROM qgen.workers")
}

func buildIdle(ctx context.Context, dir string, queues []int64) error {
	var schema, program strings.Builder
	for _, n := range queues {
		fmt.Fprintf(&schema, "CREATE TABLE queue.idle%d (n bigint NOT NULL);\n", n)
	}
	if err := template.Must(template.New("").Parse(idleProgram)).Execute(&program, struct {
		Package string
		Queues  []int64
	}{"github.com/qgen-go/qgen/bench/" + dir, queues}); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Join(dir, "schema"), 0o777); err != nil {
		return err
	}
	for name, text := range map[string]string{"main.go": program.String(), "schema/idle.sql": schema.String()} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o666); err != nil {
			return err
		}
	}
	for _, args := range [][]string{{"-C", "..", "run", "./cmd/qgen", "generate", "bench/" + dir}, {"-C", dir, "build", "-o", "worker", "."}} {
		if out, err := exec.CommandContext(ctx, "go", args...).CombinedOutput(); err != nil {
			return fmt.Errorf("go %s, which has to run in the bench folder of a checkout: %w\n%s", strings.Join(args, " "), err, out)
		}
	}
	return nil
}
