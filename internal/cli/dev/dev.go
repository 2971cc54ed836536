// Package dev runs a project against a local database, for `qgen dev`.
package dev

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"runtime"
	"syscall"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/qgen-go/qgen/internal/compiler/generate"
	"github.com/qgen-go/qgen/internal/compiler/project"
	"github.com/qgen-go/qgen/internal/pg/localpg"
	"github.com/qgen-go/qgen/internal/store/migrate"
	"github.com/qgen-go/qgen/internal/text/plaintext"
)

const (
	stateDir  = ".qgen"
	workerDir = "cmd/worker"
)

// Options say what to run, and where its output goes.
type Options struct {
	Command   []string // by default, the project's worker
	NoMigrate bool
	Stdout    io.Writer
	Stderr    io.Writer // also gets qgen's own progress
}

// Run generates, starts PostgreSQL unless DATABASE_URL is set, migrates, serves
// the dashboard, runs the command and returns its exit code. ctx bounds the steps
// before the command, which is then ended only by itself or by a signal that we pass on.
func Run(ctx context.Context, p *project.Project, options Options) (code int, err error) {
	// Listening from the start leaves no moment at which a signal is lost.
	signals := make(chan os.Signal, 4)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	defer signal.Stop(signals)

	s := session{project: p, Options: options}
	if err := s.checkCommand(); err != nil {
		return 0, err
	}
	result, err := generate.Run(ctx, p, generate.Options{})
	if err != nil {
		return 0, err
	}
	for _, line := range result.Lines() {
		s.log(line)
	}
	for _, note := range result.Notes {
		s.log(note)
	}

	url := os.Getenv("DATABASE_URL")
	if url == "" {
		server, startErr := s.startServer(ctx)
		if startErr != nil {
			return 0, startErr
		}
		defer func() { err = errors.Join(err, server.Stop()) }()
		url = server.URL()
		s.log(fmt.Sprintf("PostgreSQL %d is running; DATABASE_URL=%s", server.Major(), url))
	}
	if !s.NoMigrate {
		if err := s.migrate(ctx, url); err != nil {
			return 0, err
		}
	}
	stopDashboard, err := s.serveDashboard(url)
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, stopDashboard()) }()

	command := s.Command
	if len(command) == 0 {
		worker, err := s.buildWorker(ctx)
		if err != nil {
			return 0, err
		}
		command = []string{worker}
	}
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = p.Dir, s.Stdout, s.Stderr
	cmd.Env = append(cmd.Environ(), "DATABASE_URL="+url)
	if len(s.Command) > 0 {
		cmd.Stdin = os.Stdin
	}
	return supervise(cmd, signals)
}

type session struct {
	Options
	project *project.Project
}

func (s session) log(line string) { fmt.Fprintln(s.Stderr, "qgen:", plaintext.Lines(line)) }

// checkCommand fails before the slow steps if there is nothing to run.
func (s session) checkCommand() error {
	if len(s.Command) == 0 {
		if _, err := os.Stat(filepath.Join(s.project.Dir, workerDir)); err != nil {
			return fmt.Errorf("%s has no %s; name what to run, as in `qgen dev -- go run .`", s.project.Dir, workerDir)
		}
		return nil
	}
	name := s.Command[0]
	if filepath.Base(name) != name && !filepath.IsAbs(name) {
		name = filepath.Join(s.project.Dir, name)
	}
	if _, err := exec.LookPath(name); err != nil {
		return fmt.Errorf("cannot run the command in %s: %w", s.project.Dir, err)
	}
	return nil
}

// state returns the folder for what is kept between runs. It ignores itself,
// whatever the project's own .gitignore says.
func (s session) state() (string, error) {
	dir := filepath.Join(s.project.Dir, stateDir)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	ignore := filepath.Join(dir, ".gitignore")
	if _, err := os.Lstat(ignore); err == nil {
		return dir, nil
	}
	return dir, os.WriteFile(ignore, []byte("*\n"), 0o644)
}

func (s session) startServer(ctx context.Context) (*localpg.Server, error) {
	state, err := s.state()
	if err != nil {
		return nil, err
	}
	return localpg.Start(ctx, localpg.Config{Dir: filepath.Join(state, "postgres"), Log: s.log})
}

func (s session) migrate(ctx context.Context, url string) error {
	pool, err := pgxpool.New(ctx, url)
	if err != nil {
		return fmt.Errorf("DATABASE_URL: %w", err)
	}
	defer pool.Close()
	if os.Getenv("DATABASE_URL") != "" {
		// The user's own URL is not repeated, since it may hold a real password.
		c := pool.Config().ConnConfig
		s.log(fmt.Sprintf("using DATABASE_URL: database %q on %s, port %d", c.Database, c.Host, c.Port))
		if err := pool.Ping(ctx); err != nil {
			return fmt.Errorf("%w\nCorrect DATABASE_URL, or unset it for a private server", err)
		}
	}
	files := os.DirFS(filepath.Join(s.project.Dir, s.project.Migrations))
	return migrate.Up(ctx, pool, s.project.Namespace, files, migrate.Options{Log: s.log})
}

// buildWorker stands in for `go run`, which neither passes signals on nor
// reports the program's own exit code.
func (s session) buildWorker(ctx context.Context) (string, error) {
	state, err := s.state()
	if err != nil {
		return "", err
	}
	binary := filepath.Join(state, "worker")
	if runtime.GOOS == "windows" {
		binary += ".exe"
	}
	s.log("building ./" + workerDir)
	build := exec.CommandContext(ctx, "go", "build", "-o", binary, "./"+workerDir)
	build.Dir, build.Stdout, build.Stderr = s.project.Dir, s.Stderr, s.Stderr
	if err := build.Run(); err != nil {
		return "", errors.Join(fmt.Errorf("build ./%s: %w", workerDir, err), ctx.Err())
	}
	return binary, nil
}
